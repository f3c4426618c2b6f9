// The little that the *_cases.cpp files need. test_cases.py runs each case in a process of its own.
#pragma once

#include <cstdlib>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

inline std::map<std::string, void (*)()> cases;

#define CASE(name)                                                         \
  static void name();                                                      \
  static const bool name##_registered = cases.emplace(#name, name).second; \
  static void name()

#define CHECK(...)    \
  if (!(__VA_ARGS__)) \
  throw std::logic_error(__FILE__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__)

/// Whether `action` throws an `Exception` whose message holds `text`.
template <typename Exception>
bool throws(std::string_view text, auto action) {
  try {
    action();
  } catch (const Exception& error) {
    std::cerr << "threw: " << error.what() << '\n';
    return std::string_view(error.what()).find(text) != std::string_view::npos;
  }
  return false;
}

/// Changes the emulated device. Null: none.
inline void pose_as(const char* arch) {
  arch != nullptr ? setenv("CKB_EMULATOR_ARCH", arch, 1) : unsetenv("CKB_EMULATOR_ARCH");
}
