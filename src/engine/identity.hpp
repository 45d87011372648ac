#pragma once

#include "evidence/facts.hpp"
#include "plan/arm.hpp"

namespace assay::engine {

/// Adds what this machine can see of a launched arm, whose processes descend from `root`: its executable, its
/// arithmetic libraries, the digest of its weights and what its model's files say.
void add_local_identity(const ArmSpec& arm, const fs::path& directory, pid_t root, Facts& facts);

} // namespace assay::engine
