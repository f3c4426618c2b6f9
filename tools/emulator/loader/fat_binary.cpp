#include "loader/fat_binary.hpp"

#include <elf.h>

#include <algorithm>
#include <limits>

#include "loader/llvm_tools.hpp"

namespace ckb::emulator {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";

/// HIP is given only where an image starts, so its size comes from its headers.
u64 bundle_size(Bytes image) {
  if (as_text(image).starts_with("CCOB")) {
    const auto version = read_at<u16>(image, 4);
    if (version == 2) return read_at<u32>(image, 8);
    if (version == 3) return read_at<u64>(image, 8);
    fault("compressed offload bundles of version %d are not modelled.", version);
  }
  if (!as_text(image).starts_with(kBundleMagic)) {
    fault("the device code is neither an offload bundle nor a code object.");
  }
  struct Entry {
    u64 offset, size, name_size;
  };
  u64 size = 0, position = kBundleMagic.size() + sizeof(u64);
  for (u64 left = read_at<u64>(image, kBundleMagic.size()); left > 0; --left) {
    const auto entry = read_at<Entry>(image, position);
    position += sizeof(Entry) + entry.name_size;
    size = std::max({size, position, entry.offset + entry.size});
  }
  return size;
}

/// The bundle's entry for the arch. One for its own processor wins over a generic one.
std::string best_entry(Bytes bundle, const Arch& arch) {
  const std::string listing =
      run_llvm_tool("clang-offload-bundler", {"-list", "-type=o", "-input=-"}, bundle);
  std::string best;
  for (std::size_t start = 0, end; (end = listing.find('\n', start)) != listing.npos;
       start = end + 1) {
    const std::string entry = listing.substr(start, end - start);
    const std::size_t target = entry.find("gfx");
    if (target == entry.npos || !arch.runs(entry.substr(target))) continue;
    if (best.empty() || entry.find("generic") == entry.npos) best = entry;
  }
  return best;
}

}  // namespace

std::string extract_code_object(const void* image, const Arch& arch) {
  const Bytes unbounded(static_cast<const u8*>(image), std::numeric_limits<i64>::max());
  if (as_text(unbounded).starts_with(ELFMAG)) {
    const auto header = read_at<Elf64_Ehdr>(unbounded, 0);
    return std::string(
        as_text(unbounded.first(header.e_shoff + header.e_shnum * header.e_shentsize)));
  }
  const Bytes bundle = unbounded.first(bundle_size(unbounded));
  const std::string entry = best_entry(bundle, arch);
  if (entry.empty()) return {};
  return run_llvm_tool("clang-offload-bundler",
                       {"-unbundle", "-type=o", "-targets=" + entry, "-input=-", "-output=-"},
                       bundle);
}

}  // namespace ckb::emulator
