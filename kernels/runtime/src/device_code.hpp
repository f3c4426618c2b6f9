#pragma once

#include <string_view>

namespace ckb {

/// A split library's code for a device is in an archive of its own. This throws Unsupported if that
/// is not installed, and Error if it can't be used. Call it after device_arch().
[[gnu::visibility("hidden")]] void require_device_code(std::string_view device);

}  // namespace ckb
