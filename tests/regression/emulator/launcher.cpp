// launcher CODE_OBJECT THREADS FILE SPARE: runs one workgroup of the kernel `main` on the content
// of FILE, which it then rewrites. SPARE bytes that nothing has written follow the content.
#include <hip/hip_runtime_api.h>

#include <fstream>
#include <iterator>
#include <string>

int main(int, char** argv) {
  std::ifstream file(argv[3]);
  std::string content(std::istreambuf_iterator(file), {});
  hipModule_t module;
  hipFunction_t kernel;
  void* data;
  void* arguments[] = {&data};
  const bool failed = hipModuleLoad(&module, argv[1]) ||
                      hipModuleGetFunction(&kernel, module, "main") ||
                      hipMalloc(&data, content.size() + std::stoi(argv[4])) ||
                      hipMemcpyHtoD(data, content.data(), content.size()) ||
                      hipModuleLaunchKernel(kernel, 1, 1, 1, std::stoi(argv[2]), 1, 1, 0, nullptr,
                                            arguments, nullptr) ||
                      hipMemcpyDtoH(content.data(), data, content.size());
  std::ofstream(argv[3]) << content;
  return failed;
}
