#include "tester.hpp"

#include <hip/hip_runtime_api.h>

#include <sstream>
#include <string_view>

#include "problems.hpp"
#include "whole_numbers.hpp"

namespace ckb::self_test {
namespace {

using namespace testing;

constexpr int kTimedRuns = 50;
constexpr int kSeedsToTry = 8;

}  // namespace

bool is_emulated() {
  int device = 0;
  hipDeviceProp_t properties{};
  return hipGetDevice(&device) == hipSuccess &&
         hipGetDeviceProperties(&properties, device) == hipSuccess &&
         std::string_view(properties.name).starts_with("ckb emulator");
}

Tester::Tester(const Options& options, std::ostream& out)
    : options_(options), out_(out), emulated_(is_emulated()) {}

bool Tester::passes(const Instance& instance) {
  passed_ = failed_ = 0;
  if (options_.problems.empty()) {
    const std::vector<Problem> problems = supported_problems(instance);
    for (const Problem& problem : problems) test(instance, problem, Data::whole_numbers, 2);
    // Only these show whether a kernel keeps all the bits of its types.
    if (!problems.empty()) test(instance, problems.front(), Data::fractions, 2);
  }
  for (const Problem& problem : options_.problems) test_given(instance, problem);
  int number = 0;
  for (const Problem& problem :
       random_problems(instance, options_.random_problems, options_.seed)) {
    test(instance, problem, number % 2 ? Data::fractions : Data::whole_numbers, 2 + number % 3);
    ++number;
  }
  if (passed_ + failed_ == 0) print("UNTESTED", instance, ": no problem exercised it");
  return passed_ > 0 && failed_ == 0;
}

void Tester::test_given(const Instance& instance, const Problem& problem) {
  if (std::ssize(problem.image) != instance.signature().spatial_dim ||
      !instance.supports({problem})) {
    return print("SKIP", instance, ' ' + to_string(problem) + ": it is not supported");
  }
  const Problem part = options_.cut ? cut(instance, problem) : problem;
  const bool whole = to_string(part) == to_string(problem);
  test(instance, part, Data::whole_numbers, 2, whole ? "" : "; cut from " + to_string(problem));
}

/// With a split-K of 1 and, if the instance supports it, of `split_k`.
void Tester::test(const Instance& instance, const Problem& problem, Data data, int split_k,
                  const std::string& remark) {
  Scenario scenario = given(instance.signature(), problem, instance.fp8_format(), options_.seed);
  HostTensor expected;
  // A few small sums may all be zero by chance, which would prove nothing.
  for (int retry = 0; expected.size() == 0 || validate(expected, expected, 0).both_all_zero;) {
    if (retry == kSeedsToTry) {
      return print("SKIP", instance,
                   ' ' + to_string(problem) + ": its result is all zero" + remark);
    }
    if (data == Data::whole_numbers || retry > 0)
      fill_with_whole_numbers(scenario, options_.seed + retry);
    expected = reference(scenario);
    ++retry;
  }
  const bool exact = data == Data::whole_numbers && is_exact(scenario.signature);
  for (const int parts : {1, split_k}) {
    if (!instance.supports({.problem = problem, .split_k = parts})) continue;
    scenario.split_k = parts;
    const std::string subject = ' ' + to_string(problem) + " split_k=" + std::to_string(parts);
    if (options_.announce) print("RUN", instance, subject);
    const bool timed = options_.timed && !emulated_;
    const RunResult outcome = run(instance, scenario, timed ? kTimedRuns : 0);
    std::ostringstream text;
    text << subject << ": " << outcome.message;
    bool passed = false;
    if (outcome.status == RunResult::Status::ran) {
      const Report report = validate(outcome.result, expected, exact ? 0 : tolerance(scenario));
      passed = report.passed();
      text << to_string(report);
    }
    if (passed && timed) text << "; " << outcome.milliseconds << " ms";
    ++(passed ? passed_ : failed_);
    print(passed ? "PASS" : "FAIL", instance, text.str() + remark);
  }
}

void Tester::print(const char* verdict, const Instance& instance, const std::string& text) {
  // Flushed, since a faulty kernel may end the process.
  out_ << verdict << ' ' << instance.name() << text << (emulated_ ? " (emulated)" : "")
       << std::endl;
}

}  // namespace ckb::self_test
