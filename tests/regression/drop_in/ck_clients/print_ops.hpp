#pragma once

#include <cstdio>
#include <memory>
#include <vector>

// Prints a line for each op that one of CK's factory functions adds.
template <typename Interface>
void print_ops(const char* function, void (*add)(std::vector<std::unique_ptr<Interface>>&)) {
  // Never destroyed, which spares the compiler a vector's code for each of many interfaces.
  auto& ops = *new std::vector<std::unique_ptr<Interface>>;
  add(ops);
  for (const auto& op : ops) {
    std::printf("%s\t%s\t%s\n", function, op->GetTypeString().c_str(), op->GetTypeIdName().c_str());
  }
}

#define PRINT_OPS(function, ...) \
  print_ops<__VA_ARGS__>(#function, ck::tensor_operation::device::instance::function)
