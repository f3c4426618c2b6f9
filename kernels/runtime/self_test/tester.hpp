// Runs an instance on its problems, and prints a line for each run.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "ckb/testing.hpp"

namespace ckb::self_test {

struct Options {
  bool timed = false;
  bool announce = false;
  /// In place of those that follow from each instance's tiling.
  std::vector<Problem> problems = {};
  bool cut = false;
  int random_problems = 0;
  std::uint32_t seed = 0;
};

/// Whether the current device is ckb's emulator.
bool is_emulated();

class Tester {
 public:
  Tester(const Options& options, std::ostream& out);

  /// Whether at least one run passed, and none failed.
  bool passes(const Instance& instance);

 private:
  enum class Data { whole_numbers, fractions };

  void test(const Instance& instance, const Problem& problem, Data data, int split_k,
            const std::string& remark = "");
  void test_given(const Instance& instance, const Problem& problem);
  void print(const char* verdict, const Instance& instance, const std::string& text);

  const Options& options_;
  std::ostream& out_;
  const bool emulated_;
  int passed_ = 0;
  int failed_ = 0;
};

}  // namespace ckb::self_test
