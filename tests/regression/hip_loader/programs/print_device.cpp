// Prints the device, or why there is none.
#include <ckb/library.hpp>
#include <cstdio>

#ifdef CALLS_HIP
extern "C" int hipGetDevice(int*);
#endif

int main() try {
#ifdef CALLS_HIP
  int device;
  hipGetDevice(&device);
#endif
  if (!ckb::contents().empty()) std::puts(ckb::device_arch().c_str());
} catch (const ckb::NoDevice& error) {
  std::puts(error.what());
}
