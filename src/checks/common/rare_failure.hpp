#pragma once

// Tells a rare failure of the new arm from one that both arms have.

#include "checks/common/cases.hpp"

namespace assay::checks {

/// Takes a failure that three repeats did not confirm, and tells by its rate on each arm whether it is new.
/// The row fails with that rate if so. Otherwise it is unresolved, or a pass if noise can explain it.
Task<Row> row_by_rate(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                      Finding base, Finding first);

/// True for a hang that no repeat showed. An earlier request or a stalled host may have caused it.
bool is_lone_hang(const Finding& finding);

/// Returns the row of a case in which the new arm hung. Engines have rare races, so the
/// baseline is given many more trials, and a lone hang is judged by its rate.
Task<Row> row_of_hang(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                      Finding base, Finding hang);

} // namespace assay::checks
