#include "cases.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Name one case.\n";
    return 2;
  }
  cases.at(argv[1])();
}
