#pragma once

#include "config/plan.hpp"
#include "config/reading/arms.hpp"

namespace assay::reading {

/// Reads one step, expands its variables, and adds the arms that it uses to `plan`. `varying` names its
/// matrix variables. The files that it names are read only if it runs `here`.
Item read_step(Fields& step, const ArmTable& arms, const std::vector<std::string>& varying, Plan& plan,
               bool here);

/// Returns a step that runs a supporting command: a precondition, setup, fact or cleanup.
Item support_step(Role role, std::string label, const std::vector<std::string>& words,
                  const std::string& directory);

} // namespace assay::reading
