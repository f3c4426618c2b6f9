#include "trial.hpp"

#include <cstring>

#include "whole_numbers.hpp"

namespace ckb::self_test {

using namespace testing;

constexpr int kSeedsToTry = 8;

Trial::Trial(const Instance& instance, const Problem& problem, Data data, std::uint32_t seed)
    : data_(data), scenario_(given(instance.signature(), problem, instance.fp8_format(), seed)) {
  // A few small sums may all be zero by chance.
  for (int retry = 0; all_zero_ && retry < kSeedsToTry; ++retry) {
    if (data == Data::whole_numbers || retry > 0) fill_with_whole_numbers(scenario_, seed + retry);
    expected_ = reference(scenario_);
    const Report report = validate(expected_, expected_, 0);
    all_zero_ = report.both_all_zero;
    if (report.passed()) report_if_equal_ = report;
  }
}

bool Trial::suits(const Instance& instance, const Problem& problem, Data data) const {
  return data == data_ && instance.signature() == scenario_.signature &&
         instance.fp8_format() == scenario_.fp8_format &&
         to_string(problem) == to_string(scenario_.problem);
}

Report Trial::check(const Instance& instance, int split_k) {
  scenario_.split_k = split_k;
  const RunResult outcome = run(instance, scenario_);
  if (outcome.status != RunResult::Status::ran) throw Error(outcome.message);
  if (report_if_equal_ &&
      std::memcmp(outcome.result.data(), expected_.data(), expected_.byte_count()) == 0) {
    return *report_if_equal_;
  }
  const bool exact = data_ == Data::whole_numbers && is_exact(scenario_.signature);
  return validate(outcome.result, expected_, exact ? 0 : tolerance(scenario_));
}

double Trial::time(const Instance& instance, int split_k, int warm_up, int repeats) {
  if (!dense_) dense_ = given(scenario_.signature, scenario_.problem, scenario_.fp8_format);
  dense_->split_k = split_k;
  return median_milliseconds(instance, *dense_, warm_up, repeats);
}

}  // namespace ckb::self_test
