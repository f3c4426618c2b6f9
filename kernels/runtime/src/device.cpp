#include "ckb/device.hpp"

#include <hip/hip_runtime_api.h>

#include <algorithm>

#include "split.hpp"

namespace ckb {

std::string device_arch() {
  int device = 0;
  hipDeviceProp_t properties{};
  hipError_t status = hipGetDevice(&device);
  if (status == hipSuccess) status = hipGetDeviceProperties(&properties, device);
  if (status != hipSuccess) {
    throw NoDevice(std::string("no AMD GPU is available: HIP reports ") + hipGetErrorName(status) +
                   ". Check that the machine has one, that you may open /dev/kfd, and that "
                   "HIP_VISIBLE_DEVICES does not hide it.");
  }
  return properties.gcnArchName;
}

bool runs_on(std::string_view target, std::string_view device) {
  const auto needed = split(target, ':');
  const auto present = split(device, ':');
  return !needed.empty() && std::ranges::all_of(needed, [&](std::string_view part) {
    return std::ranges::find(present, part) != present.end();
  });
}

}  // namespace ckb
