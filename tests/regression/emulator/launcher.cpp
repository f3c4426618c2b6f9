// launcher CODE_OBJECT THREADS FILE SPARE: runs one workgroup of the kernel `main` on the content
// of FILE, which it then rewrites. SPARE bytes that nothing has written follow the content.
// With GRID_THREADS set, it launches that many as MIOpen does.
#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

extern "C" hipError_t hipExtModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned,
                                               unsigned, unsigned, unsigned, size_t, hipStream_t,
                                               void**, void**, hipEvent_t, hipEvent_t, unsigned);

hipError_t launch(hipFunction_t kernel, int threads, void** arguments) {
  if (const char* grid = std::getenv("GRID_THREADS")) {
    return hipExtModuleLaunchKernel(kernel, std::stoi(grid), 1, 1, threads, 1, 1, 0, nullptr,
                                    arguments, nullptr, nullptr, nullptr, 0);
  }
  return hipModuleLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr);
}

int main(int, char** argv) {
  std::ifstream file(argv[3]);
  std::string content(std::istreambuf_iterator(file), {});
  hipModule_t module;
  hipFunction_t kernel;
  void* data;
  void* arguments[] = {&data};
  const size_t bytes = content.size() + std::stoi(argv[4]);
  size_t allocated = 0;
  const bool failed = hipModuleLoad(&module, argv[1]) ||
                      hipModuleGetFunction(&kernel, module, "main") || hipMalloc(&data, bytes) ||
                      hipMemPtrGetInfo(data, &allocated) || allocated != bytes ||
                      hipMemcpyHtoD(data, content.data(), content.size()) ||
                      launch(kernel, std::stoi(argv[2]), arguments) ||
                      hipMemcpyDtoH(content.data(), data, content.size());
  std::ofstream(argv[3]) << content;
  return failed;
}
