// How the emulator reports what it finds.
#pragma once

#include <stdexcept>
#include <string>

namespace ckb::emulator {

/// Something that a kernel must not do, or that the emulator can't do. It ends the process.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[gnu::format(printf, 1, 2)]] std::string text(const char* format, ...);

/// Throws a Fault.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fault(const char* format, ...);

/// Writes to standard error.
void notice(const std::string& message);

/// Ends the process, since a program might ignore an error code.
[[noreturn]] void stop(const std::string& message);

}  // namespace ckb::emulator
