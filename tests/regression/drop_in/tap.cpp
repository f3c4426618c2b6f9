// CK's client examples neither fill their tensors nor look at the result. Preloaded, this does
// both: it fills each allocation with small FP16 integers, and saves it in TAP_FOLDER when it is
// freed.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

#define NEXT(function, ...) \
  reinterpret_cast<hipError_t (*)(__VA_ARGS__)>(dlsym(RTLD_NEXT, #function))

namespace {

struct Tensor {
  int number;
  std::size_t bytes;
};

std::map<void*, Tensor> tensors;
int count = 0;

}  // namespace

hipError_t hipMalloc(void** data, std::size_t bytes) {
  const hipError_t status = NEXT(hipMalloc, void**, std::size_t)(data, bytes);
  if (status != hipSuccess || bytes == 0) return status;
  constexpr std::uint16_t kMinusOneZeroOne[] = {0xBC00, 0, 0x3C00};
  std::minstd_rand random(count + 1);
  std::vector<std::uint16_t> values(bytes / 2 + 1);
  for (std::uint16_t& value : values) value = kMinusOneZeroOne[random() % 3];
  tensors[*data] = {count++, bytes};
  return NEXT(hipMemcpyHtoD, void*, void*, std::size_t)(*data, values.data(), bytes);
}

hipError_t hipFree(void* data) {
  if (const auto tensor = tensors.extract(data)) {
    std::vector<char> content(tensor.mapped().bytes);
    const hipError_t status =
        NEXT(hipMemcpyDtoH, void*, void*, std::size_t)(content.data(), data, content.size());
    if (status != hipSuccess) return status;
    std::ofstream(std::getenv("TAP_FOLDER") + ("/" + std::to_string(tensor.mapped().number)))
        .write(content.data(), content.size());
  }
  return NEXT(hipFree, void*)(data);
}
