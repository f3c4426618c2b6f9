// The stand-in's kernels. A launch is written to a log, and nothing is computed.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <link.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <map>
#include <mutex>
#include <sstream>
#include <string>

#include "errors.hpp"

namespace {

/// What clang passes to __hipRegisterFatBinary.
struct FatBinaryWrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const void* bundle;
};

struct Kernel {
  std::string name;
  const void* bundle;
};

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  hipStream_t stream;
};

std::mutex mutex;
auto& kernels = *new std::map<const void*, Kernel>;
thread_local Configuration pushed;

std::ostream& operator<<(std::ostream& out, dim3 size) {
  return out << '[' << size.x << ", " << size.y << ", " << size.z << ']';
}

std::string as_json(const Kernel& kernel, const Configuration& launch) {
  Dl_info symbol;
  link_map* module = nullptr;
  dladdr1(kernel.bundle, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  // The main program has no name in the link map.
  const auto path = std::filesystem::canonical(*module->l_name ? module->l_name : "/proc/self/exe");
  std::ostringstream json;
  json << R"({"kernel": )" << std::quoted(kernel.name) << R"(, "grid": )" << launch.grid
       << R"(, "block": )" << launch.block << R"(, "shared_bytes": )" << launch.shared_bytes
       << R"(, "stream": )" << reinterpret_cast<std::uintptr_t>(launch.stream) << R"(, "module": )"
       << std::quoted(path.string()) << R"(, "bundle_address": )"
       << reinterpret_cast<std::uintptr_t>(kernel.bundle) - module->l_addr << "}\n";
  return json.str();
}

bool is_empty(dim3 size) { return size.x == 0 || size.y == 0 || size.z == 0; }

}  // namespace

extern "C" {

const void* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) { return wrapper->bundle; }

void __hipUnregisterFatBinary(const void* bundle) {
  const std::lock_guard lock(mutex);
  std::erase_if(kernels, [&](const auto& entry) { return entry.second.bundle == bundle; });
}

void __hipRegisterFunction(const void* bundle, const void* function, char*, const char* name,
                           unsigned, void*, void*, void*, void*, int*) {
  const std::lock_guard lock(mutex);
  kernels.try_emplace(function, Kernel{name, bundle});
}

void __hipRegisterVar(const void*, void*, char*, char*, int, size_t, int, int) {}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                      hipStream_t stream) {
  pushed = {grid, block, shared_bytes, stream};
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                     hipStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *stream = pushed.stream;
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void* function, dim3 grid, dim3 block, void**, size_t shared_bytes,
                           hipStream_t stream) {
  const std::lock_guard lock(mutex);
  const auto found = kernels.find(function);
  if (found == kernels.end()) return fail(hipErrorInvalidDeviceFunction);
  if (is_empty(grid) || is_empty(block)) return fail(hipErrorInvalidConfiguration);
  if (const char* log = std::getenv("CKB_STAND_IN_LOG")) {
    std::ofstream(log, std::ios::app)
        << as_json(found->second, {grid, block, shared_bytes, stream});
  }
  return hipSuccess;
}

}  // extern "C"
