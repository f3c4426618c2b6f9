// Runs each instance that suits the device, and prints its name. It includes nothing of HIP or CK.
#include <ckb/library.hpp>
#include <cstdio>

int main() {
  char memory;  // The stand-in never follows a pointer.
  const ckb::Arguments arguments{
      .problem = {.input_channels = 64, .output_channels = 64, .image = {8, 8}, .filter = {3, 3}},
      .input = {&memory},
      .weight = {&memory},
      .output = {&memory},
  };
  for (const ckb::Instance& instance : ckb::instances()) {
    if (!instance.supports(arguments)) continue;
    instance.run(arguments);
    std::puts(std::string(instance.name()).c_str());
  }
}
