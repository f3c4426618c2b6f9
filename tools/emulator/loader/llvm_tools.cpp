#include "loader/llvm_tools.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace ckb::emulator {
namespace {

/// A file with no name, so that a killed process leaves nothing behind.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("ckb emulator", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fault("can't make a temporary file: %m.");
  }
  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void write(Bytes bytes) {
    if (pwrite(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
      fault("can't write a temporary file: %m.");
    }
  }

  std::string read() const {
    std::string content(lseek(descriptor_, 0, SEEK_END), '\0');
    if (pread(descriptor_, content.data(), content.size(), 0) != std::ssize(content)) {
      fault("can't read a temporary file: %m.");
    }
    return content;
  }

 private:
  int descriptor_;
};

}  // namespace

std::string run_llvm_tool(const std::string& name, std::vector<std::string> arguments,
                          Bytes input) {
  const char* folder = std::getenv("CKB_EMULATOR_LLVM");
  if (folder == nullptr) fault("CKB_EMULATOR_LLVM is not set. Start programs with `ckb emulate`.");
  std::string program = folder + ("/" + name);
  std::vector<char*> words = {program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  MemoryFile streams[3];
  streams[STDIN_FILENO].write(input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i)
    posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  pid_t child;
  char* no_environment[] = {nullptr};
  errno = posix_spawn(&child, program.c_str(), &actions, nullptr, words.data(), no_environment);
  const bool started = errno == 0;
  posix_spawn_file_actions_destroy(&actions);
  if (!started) fault("can't run %s: %m.", program.c_str());

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status != 0) {
    fault("%s can't read the device code: %s", name.c_str(), streams[STDERR_FILENO].read().c_str());
  }
  return streams[STDOUT_FILENO].read();
}

}  // namespace ckb::emulator
