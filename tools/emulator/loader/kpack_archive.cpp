#include "loader/kpack_archive.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace ckb::emulator {
namespace {

constexpr u64 kLargestCodeObject = u64{1} << 32;

/// LLVM's tools need zstd for compressed bundles, so it is beside them or on the system.
std::string expand(Bytes frame, u64 size) {
  const char* tools = std::getenv("CKB_EMULATOR_LLVM");
  void* zstd = dlopen(text("%s/../lib/libzstd.so.1", tools ? tools : "").c_str(), RTLD_LAZY);
  if (zstd == nullptr) zstd = dlopen("libzstd.so.1", RTLD_LAZY);
  if (zstd == nullptr) stop("a compressed kpack archive needs libzstd.so.1, which was not found.");
  const auto decompress = reinterpret_cast<size_t (*)(void*, size_t, const void*, size_t)>(
      dlsym(zstd, "ZSTD_decompress"));
  std::string content(std::min(size, kLargestCodeObject), '\0');
  if (decompress(content.data(), content.size(), frame.data(), frame.size()) != size) {
    fault("a frame does not expand to its original_size.");
  }
  return content;
}

/// The payload is a count, then each frame after its length.
Bytes frame_at(Bytes payload, u64 ordinal) {
  if (ordinal >= read_at<u32>(payload, 0)) fault("an ordinal is past the last frame.");
  u64 place = sizeof(u32);
  while (ordinal-- > 0) place += sizeof(u32) + read_at<u32>(payload, place);
  return slice(payload, place + sizeof(u32), read_at<u32>(payload, place));
}

}  // namespace

KpackArchive::KpackArchive(std::string path) : path_(std::move(path)) {
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fault("%m.");
  const std::size_t size = lseek(descriptor, 0, SEEK_END);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (bytes == MAP_FAILED) fault("it is empty, or is no file.");
  mapping_.reset(bytes, [size](void* start) { munmap(start, size); });
  file_ = Bytes(static_cast<const u8*>(bytes), size);

  if (!as_text(file_).starts_with("KPAK") || read_at<u32>(file_, 4) != 1) {
    fault("it is no kpack archive of version 1.");
  }
  const u64 start = read_at<u64>(file_, 8);
  Bytes table = slice(file_, start, size - start);
  table_ = unpack(table);
}

bool KpackArchive::is_for(std::string_view target) const {
  return std::ranges::count(table_["gfx_arches"].items, target, &PackedValue::text) > 0;
}

std::string KpackArchive::code_object(std::string_view entry, std::string_view target) const {
  const PackedValue& record = table_["toc"][entry][target];
  if (record.items.empty()) return {};
  const u64 ordinal = record["ordinal"].number;
  const std::string_view scheme = table_["compression_scheme"].text;
  if (scheme == "zstd-per-kernel") {
    const Bytes payload = slice(file_, table_["zstd_offset"].number, table_["zstd_size"].number);
    return expand(frame_at(payload, ordinal), record["original_size"].number);
  }
  if (scheme != "none") fault("the compression scheme is unknown.");
  const std::vector<PackedValue>& blobs = table_["blobs"].items;
  if (ordinal >= blobs.size()) fault("an ordinal is past the last blob.");
  const PackedValue& blob = blobs[ordinal];
  return std::string(as_text(slice(file_, blob["offset"].number, blob["size"].number)));
}

}  // namespace ckb::emulator
