// Runs the named case, or lists them all.
#include "cases.hpp"

int main(int argc, char** argv) {
  if (argc > 1) {
    cases.at(argv[1])();
  } else {
    for (const auto& [name, body] : cases) std::cout << name << '\n';
  }
}
