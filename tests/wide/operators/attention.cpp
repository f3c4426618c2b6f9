// Calls CK's attention as MIOpen does, and prints its answer.
#include <cstdio>

#include "ck_tile/ops/fmha_fwd.hpp"

int main() {
  std::printf("%g\n", fmha_fwd(fmha_fwd_traits{}, fmha_fwd_args{}, ck_tile::stream_config{}));
}
