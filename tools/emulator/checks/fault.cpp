#include "checks/fault.hpp"

#include <sysexits.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>

namespace ckb::emulator {
namespace {

std::string format_list(const char* format, std::va_list arguments) {
  char* buffer = nullptr;
  if (vasprintf(&buffer, format, arguments) < 0) throw std::bad_alloc();
  return std::unique_ptr<char, void (*)(void*)>(buffer, std::free).get();
}

// Compiled for any x86-64, and run before the code that needs a newer one.
[[gnu::constructor(101), gnu::target("arch=x86-64")]] void require_avx2() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return;
  std::fputs("ckb emulator: it needs a CPU with AVX2 and FMA, which this one lacks.\n", stderr);
  _exit(EX_SOFTWARE);
}

}  // namespace

std::string text(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::string result = format_list(format, arguments);
  va_end(arguments);
  return result;
}

void fault(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const std::string message = format_list(format, arguments);
  va_end(arguments);
  throw Fault(message);
}

void notice(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "ckb emulator: %s\n", message.c_str());
}

void stop(const std::string& message) {
  // Several workgroups may fail at once. One is enough.
  static std::mutex first;
  first.lock();
  notice(message);
  _exit(EX_SOFTWARE);
}

}  // namespace ckb::emulator
