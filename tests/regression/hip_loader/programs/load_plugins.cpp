// Loads libraries as Python does, outside the global scope, then asks libckb.so for the device.
#include <dlfcn.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  using DeviceArch = std::string (*)();
  DeviceArch device_arch = nullptr;
  for (int i = 1; i < argc; ++i) {
    void* library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
    if (void* found = dlsym(library, "_ZN3ckb11device_archB5cxx11Ev")) {
      device_arch = reinterpret_cast<DeviceArch>(found);
    }
  }
  std::puts(device_arch().c_str());
}
