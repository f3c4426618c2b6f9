// Data-parallel primitives: each lane takes an instruction's first source from another lane.
#pragma once

#include "instructions/table.hpp"

namespace ckb::emulator {

/// `bind_plain` binds the statement once its DPP modifiers have been taken.
Action bind_dpp(Statement& statement, const Binder& bind_plain);

}  // namespace ckb::emulator
