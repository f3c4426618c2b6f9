// A problem's data and its right result. The reference is slow, so instances share one.
#pragma once

#include <cstdint>
#include <optional>

#include "ckb/testing.hpp"

namespace ckb::self_test {

enum class Data { whole_numbers, fractions };

class Trial {
 public:
  Trial(const Instance& instance, const Problem& problem, Data data, std::uint32_t seed);

  /// Whether it is the one that these would make.
  bool suits(const Instance& instance, const Problem& problem, Data data) const;
  /// Whether its result is all zero.
  bool proves_nothing() const { return all_zero_; }

  // These throw Error if the instance does not run.
  testing::Report check(const Instance& instance, int split_k);
  /// In milliseconds, on dense data. A GPU multiplies zeros at a higher clock rate.
  double time(const Instance& instance, int split_k, int warm_up, int repeats);

 private:
  const Data data_;
  testing::Scenario scenario_;
  std::optional<testing::Scenario> dense_;
  testing::HostTensor expected_;
  bool all_zero_ = true;
  /// Spares comparing a large result element by element.
  std::optional<testing::Report> report_if_equal_;
};

}  // namespace ckb::self_test
