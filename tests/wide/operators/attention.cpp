// Calls CK's attention as MIOpen does, which ignores the answer.
#include <cstdio>
#include <stdexcept>

#include "ck_tile/ops/fmha_fwd.hpp"

int main() {
  try {
    fmha_fwd(fmha_fwd_traits{}, fmha_fwd_args{}, ck_tile::stream_config{});
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
  }
}
