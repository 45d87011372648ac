#pragma once

#include "config/plan.hpp"
#include "config/reading/arms.hpp"

namespace assay::reading {

/// One step with its variables settled. The arms that it uses are added to `plan`. `varying` names the
/// variables of its matrix. The files that it names are read only if it is to run `here`.
Item read_step(Fields& step, const ArmTable& arms, const std::vector<std::string>& varying, Plan& plan,
               bool here);

/// A step that runs these words for the plan's own sake.
Item chore(Role role, std::string label, const std::vector<std::string>& words, const std::string& directory);

} // namespace assay::reading
