// For a signature and a problem, prints each of choices(): the instance, its split-K and the basis.
#include "reading.hpp"

int main() try {
  const ckb::Signature signature = read_signature();
  const ckb::Arguments arguments{.problem = read_problem(signature.spatial_dim), .split_k = 0};
  const ckb::Choice best = ckb::best(signature, arguments);
  const std::vector<ckb::Choice> all = ckb::choices(signature, arguments);
  const char* bases[] = {"ranked", "similar", "tiling"};
  for (const auto& [instance, split_k, basis] : all) {
    std::cout << instance.name() << '+' << split_k << ' ' << bases[static_cast<int>(basis)] << '\n';
  }
  return best.instance.name() != all.at(0).instance.name() || best.split_k != all[0].split_k;
} catch (const ckb::Unsupported& error) {
  std::cout << error.what() << '\n';
}
