// Reads an instance's name and a problem from each line, and prints whether the op takes it.
#include "probe.hpp"

#include <cstdio>
#include <iostream>
#include <memory>

// There is no device pass, since nothing is launched.
extern "C" const char __hip_fatbin[1] = {};

int main() {
  // Some of CK's ops print why they refuse.
  std::cout.rdbuf(nullptr);
  for (std::string name; std::cin >> name;) {
    const Subject& subject = subjects().at(name);
    ckb::Arguments arguments;
    ckb::Problem& problem = arguments.problem;
    std::cin >> problem.groups >> problem.batch >> problem.input_channels >>
        problem.output_channels;
    for (auto* sizes : {&problem.image, &problem.filter, &problem.strides, &problem.dilations,
                        &problem.left_pads}) {
      sizes->resize(subject.signature.spatial_dim);
      for (auto& size : *sizes) std::cin >> size;
    }
    const std::unique_ptr<ckb::Operation> operation(subject.create());
    std::puts(operation->supports(ckb::resolve(subject.signature, arguments)) ? "yes" : "no");
  }
}
