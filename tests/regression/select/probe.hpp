// The instances that the probe can ask. Generated sources add them as the program starts.
#pragma once

#include <map>
#include <string>

#include "ckb/operation.hpp"

struct Subject {
  ckb::Signature signature;
  ckb::Operation* (*create)();
};

inline std::map<std::string, Subject>& subjects() {
  static std::map<std::string, Subject> all;
  return all;
}
