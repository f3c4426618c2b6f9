// Prints those of the mnemonics on standard input that the emulator models.
#include <iostream>

#include "instructions/table.hpp"

int main() {
  for (std::string mnemonic; std::cin >> mnemonic;) {
    if (ckb::emulator::instructions().has(mnemonic)) std::cout << mnemonic << '\n';
  }
}
