// Reads what the probes are asked from standard input, a word at a time.
#pragma once

#include <iostream>

#include "ckb/library.hpp"

template <typename T>
T read() {
  T value;
  std::cin >> value;
  return value;
}

template <typename Enum>
Enum read_enum() {
  const auto word = read<std::string>();
  for (int i = 0; ckb::to_string(Enum(i)) != "unknown"; ++i) {
    if (ckb::to_string(Enum(i)) == word) return Enum(i);
  }
  throw std::invalid_argument(word);
}

inline ckb::Layout read_layout() {
  ckb::Layout layout;
  std::cin >> layout.letters;
  return layout;
}

inline ckb::Operand read_operand() {
  ckb::Operand operand{.layout = read_layout(),
                       .type = read_enum<ckb::DataType>(),
                       .op = read_enum<ckb::Elementwise>()};
  for (int i = 0, count = read<int>(); i < count; ++i)
    operand.auxiliaries[i] = {read_layout(), read_enum<ckb::DataType>()};
  return operand;
}

inline ckb::Signature read_signature() {
  return {read_enum<ckb::Direction>(), read<int>(), read_operand(), read_operand(), read_operand()};
}

inline ckb::Problem read_problem(int dim) {
  const auto size = read<std::int64_t>;
  const auto sizes = [&] {
    std::vector<std::int64_t> values(dim);
    for (std::int64_t& value : values) value = size();
    return values;
  };
  return {size(), size(), size(), size(), sizes(), sizes(), sizes(), sizes(), sizes(), sizes()};
}
