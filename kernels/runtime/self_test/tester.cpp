#include "tester.hpp"

#include <hip/hip_runtime_api.h>

#include <sstream>
#include <string_view>

#include "problems.hpp"

namespace ckb::self_test {

using namespace testing;

bool is_emulated() {
  int device = 0;
  hipDeviceProp_t properties{};
  return hipGetDevice(&device) == hipSuccess &&
         hipGetDeviceProperties(&properties, device) == hipSuccess &&
         std::string_view(properties.name).starts_with("ckb emulator");
}

Tester::Tester(const Options& options, std::ostream& out)
    : options_(options), out_(out), emulated_(is_emulated()) {}

bool Tester::passes(const Subject& subject) {
  const Instance& instance = subject.instance;
  passed_ = failed_ = 0;
  if (options_.problems.empty() && !instance.cases().empty()) {
    for (const auto [m, n, k, split_k] : instance.cases()) {
      test_given({instance, subject.split_k.value_or(split_k)}, gemm_problem(m, n, k));
    }
  } else if (options_.problems.empty()) {
    const std::vector<Problem> problems = supported_problems(instance);
    for (const Problem& problem : problems) test(subject, problem, Data::whole_numbers, 2);
    // Only these show whether a kernel keeps all the bits of its types.
    if (!problems.empty()) test(subject, problems.front(), Data::fractions, 2);
  }
  for (const Problem& problem : options_.problems) test_given(subject, problem);
  int number = 0;
  for (const Problem& problem :
       random_problems(instance, options_.random_problems, options_.seed)) {
    test(subject, problem, number % 2 ? Data::fractions : Data::whole_numbers, 2 + number % 3);
    ++number;
  }
  if (passed_ + failed_ == 0) print("UNTESTED", instance, ": no problem exercised it");
  return passed_ > 0 && failed_ == 0;
}

void Tester::test_given(const Subject& subject, const Problem& problem) {
  const Instance& instance = subject.instance;
  const int split_k = subject.split_k.value_or(1);
  if (std::ssize(problem.image) != instance.signature().spatial_dim ||
      !instance.supports({.problem = problem, .split_k = split_k})) {
    const std::string parts = split_k > 1 ? " split_k=" + std::to_string(split_k) : "";
    return print("SKIP", instance, ' ' + to_string(problem) + parts + ": it is not supported");
  }
  const Problem part = options_.cut ? cut(instance, problem, split_k) : problem;
  const bool whole = to_string(part) == to_string(problem);
  test(subject, part, Data::whole_numbers, 2, whole ? "" : "; cut from " + to_string(problem));
}

void Tester::test(const Subject& subject, const Problem& problem, Data data, int further_split_k,
                  const std::string& remark) {
  const Instance& instance = subject.instance;
  if (!trial_ || !trial_->suits(instance, problem, data)) {
    trial_.emplace(instance, problem, data, options_.seed);
  }
  if (trial_->proves_nothing()) {
    return print("SKIP", instance, ' ' + to_string(problem) + ": its result is all zero" + remark);
  }
  for (const int parts :
       subject.split_k ? std::vector{*subject.split_k} : std::vector{1, further_split_k}) {
    if (!instance.supports({.problem = problem, .split_k = parts})) continue;
    const std::string run = ' ' + to_string(problem) + " split_k=" + std::to_string(parts);
    if (options_.announce) print("RUN", instance, run);
    const auto [passed, text] = judge(instance, parts);
    ++(passed ? passed_ : failed_);
    print(passed ? "PASS" : "FAIL", instance, run + ": " + text + remark);
  }
}

std::pair<bool, std::string> Tester::judge(const Instance& instance, int split_k) {
  try {
    const Report report = trial_->check(instance, split_k);
    std::ostringstream text;
    text << to_string(report);
    if (report.passed() && options_.timed && !emulated_) {
      text << "; " << trial_->time(instance, split_k, options_.warm_up, options_.repeats) << " ms";
    }
    return {report.passed(), text.str()};
  } catch (const Error& error) {
    return {false, error.what()};
  }
}

void Tester::print(const char* verdict, const Instance& instance, const std::string& text) {
  // Flushed, since a faulty kernel may end the process.
  out_ << verdict << ' ' << instance.name() << text << (emulated_ ? " (emulated)" : "")
       << std::endl;
}

}  // namespace ckb::self_test
