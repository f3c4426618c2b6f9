#pragma once

#include <string>

#include "ckb/operation.hpp"

namespace ckb {

/// Why CK's ops can't be given this convolution, or "" if they can. These are the cases that their
/// own IsSupportedArgument lets through, only to compute something else.
std::string exceeded_ck_limit(const Signature& signature, const Convolution& conv,
                              bool large_tensor);

}  // namespace ckb
