// ckb-self-test: validates the package's instances on the current GPU against the CPU reference.
#include <getopt.h>

#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ckb/testing.hpp"

namespace {

using namespace ckb;
using namespace ckb::testing;

constexpr const char* kUsage = R"(Usage: ckb-self-test [OPTION]... [INSTANCE]...
Validates the named instances, or all that suit the GPU, against a reference on the CPU.

  --time      also time each problem that passes
  --list      print each instance's name, archs and type string; needs no GPU
  --describe  print all that is known of each instance; needs no GPU
  --help      print this text

Exit status: 0 all passed, 1 some did not, 2 bad usage, 77 no GPU that the instances suit.
)";

enum ExitStatus { kSuccess = 0, kFailure = 1, kBadUsage = 2, kNoSuitableGpu = 77 };

constexpr int kTimedRuns = 50;

class Tester {
 public:
  explicit Tester(bool timed) : timed_(timed) {}

  bool passes(const Instance& instance) {
    const std::vector<Problem> problems = supported_problems(instance);
    if (problems.empty()) {
      std::cout << "FAIL " << instance.name() << ": it supports none of the test problems"
                << std::endl;
    }
    bool passed = !problems.empty();
    for (const Problem& problem : problems) {
      Scenario scenario = given(instance.signature(), problem, instance.fp8_format());
      for (const int split_k : {1, 2}) {
        scenario.split_k = split_k;
        if (instance.supports({.problem = problem, .split_k = split_k}))
          passed &= passes(instance, scenario);
      }
    }
    return passed;
  }

 private:
  bool passes(const Instance& instance, const Scenario& scenario) {
    const RunResult outcome = run(instance, scenario, timed_ ? kTimedRuns : 0);
    bool passed = false;
    std::string detail = outcome.message;
    if (outcome.status == RunResult::Status::ran) {
      const Report report = validate(outcome.result, expected(scenario), tolerance(scenario));
      passed = report.passed();
      detail = to_string(report);
    }
    std::cout << (passed ? "PASS " : "FAIL ") << instance.name() << ' '
              << to_string(scenario.problem) << " split_k=" << scenario.split_k << ": " << detail;
    if (passed && timed_) std::cout << "; " << outcome.milliseconds << " ms";
    // Flushed, since a faulty kernel may end the process.
    std::cout << std::endl;
    return passed;
  }

  /// Thousands of instances may share a signature, and the CPU is slow.
  const HostTensor& expected(const Scenario& scenario) {
    HostTensor& result = expected_[to_string(scenario.signature) + to_string(scenario.problem)];
    if (result.size() == 0) result = reference(scenario);
    return result;
  }

  bool timed_;
  std::map<std::string, HostTensor> expected_;
};

int test(const std::vector<std::string>& names, bool timed) {
  std::vector<Instance> chosen;
  if (names.empty()) chosen = instances();
  for (const std::string& name : names) chosen.push_back(find(name));
  if (chosen.empty()) {
    throw Unsupported("the package has no kernel for this GPU, which is " + device_arch() +
                      ". --list shows the archs that it has.");
  }
  Tester tester(timed);
  std::size_t passed = 0;
  for (const Instance& instance : chosen) passed += tester.passes(instance);
  std::cout << passed << " of " << chosen.size() << " instances passed on " << device_arch()
            << '\n';
  return passed == chosen.size() ? kSuccess : kFailure;
}

std::vector<Instance> named_contents(const std::vector<std::string>& names) {
  if (names.empty()) return contents();
  std::vector<Instance> chosen;
  for (const std::string& name : names) {
    const std::size_t before = chosen.size();
    for (const Instance& instance : contents()) {
      if (instance.name() == name) chosen.push_back(instance);
    }
    if (chosen.size() == before) throw Error("the package has no instance named '" + name + "'");
  }
  return chosen;
}

void print_line(const Instance& instance) {
  std::cout << instance.name();
  char separator = '\t';
  for (const std::string_view arch : instance.archs())
    std::cout << std::exchange(separator, ' ') << arch;
  std::cout << '\t' << instance.type_string() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  int timed = 0, list = 0, describe = 0, help = 0;
  const option options[] = {{"time", no_argument, &timed, 1},
                            {"list", no_argument, &list, 1},
                            {"describe", no_argument, &describe, 1},
                            {"help", no_argument, &help, 1},
                            {}};
  for (int found; (found = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
    if (found != 0) {
      std::cerr << kUsage;
      return kBadUsage;
    }
  }
  if (help) {
    std::cout << kUsage;
    return kSuccess;
  }
  const std::vector<std::string> names(argv + optind, argv + argc);
  try {
    if (!list && !describe) return test(names, timed);
    for (const Instance& instance : named_contents(names)) {
      if (describe) {
        std::cout << instance.describe();
      } else {
        print_line(instance);
      }
    }
    return kSuccess;
  } catch (const Unsupported& error) {
    std::cerr << "ckb-self-test: nothing was tested: " << error.what() << '\n';
    return kNoSuitableGpu;
  } catch (const Error& error) {
    std::cerr << "ckb-self-test: " << error.what() << '\n';
    return kBadUsage;
  }
}
