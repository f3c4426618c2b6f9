// Runs an instance on its problems, and prints a line for each run.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "ckb/testing.hpp"
#include "trial.hpp"

namespace ckb::self_test {

struct Options {
  bool timed = false;
  int warm_up = 5;
  int repeats = 20;
  bool announce = false;
  /// In place of those that follow from each instance's tiling.
  std::vector<Problem> problems = {};
  bool cut = false;
  int random_problems = 0;
  std::uint32_t seed = 0;
};

/// An instance to test. With no split-K, it gets 1 and, where it supports that, one more.
struct Subject {
  Instance instance;
  std::optional<int> split_k = {};
};

/// Whether the current device is ckb's emulator.
bool is_emulated();

class Tester {
 public:
  Tester(const Options& options, std::ostream& out);

  /// Whether at least one run passed, and none failed.
  bool passes(const Subject& subject);

 private:
  void test(const Subject& subject, const Problem& problem, Data data, int further_split_k,
            const std::string& remark = "");
  void test_given(const Subject& subject, const Problem& problem);
  /// Whether the result is right, and what to say of it.
  std::pair<bool, std::string> judge(const Instance& instance, int split_k);
  void print(const char* verdict, const Instance& instance, const std::string& text);

  const Options& options_;
  std::ostream& out_;
  const bool emulated_;
  /// The last, which the next instance may share.
  std::optional<Trial> trial_;
  int passed_ = 0;
  int failed_ = 0;
};

}  // namespace ckb::self_test
