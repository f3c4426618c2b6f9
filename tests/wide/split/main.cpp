// Prints each instance of the package that supports a problem on this GPU.
#include <ckb/library.hpp>
#include <cstdio>
#include <string>

int main() {
  ckb::Arguments arguments;
  arguments.problem = {
      .input_channels = 8, .output_channels = 8, .image = {8, 8}, .filter = {3, 3}};
  for (const ckb::Instance& instance : ckb::contents()) {
    if (instance.supports(arguments)) std::puts(std::string(instance.name()).c_str());
  }
}
