#pragma once

#include "checks/check.hpp"

namespace assay::checks {

// Each is defined in the file that its name suggests.
Checks identity_checks();
Checks steadiness_checks();
Checks capability_checks();
Checks pin_checks();
Checks count_checks();
Checks ladder_checks();
Checks sight_checks();
Checks vision_task_checks();
Checks parity_checks();
Checks speed_checks();
Checks tune_checks();
Checks tokens_checks();
Checks prompt_checks();
Checks vocabulary_checks();
Checks reference_checks();
Checks api_protocol_checks();
Checks api_text_checks();
Checks api_stop_checks();
Checks api_route_checks();
Checks api_parity_checks();
Checks options_effect_checks();
Checks options_draw_checks();
Checks options_isolation_checks();
Checks options_launch_checks();
Checks structured_checks();
Checks tools_checks();
Checks reasoning_checks();
Checks cache_checks();
Checks batch_checks();
Checks boundary_checks();
Checks sweep_checks();
Checks reach_checks();
Checks speculation_checks();
Checks embeddings_checks();
Checks cancel_checks();
Checks soak_checks();
Checks command_checks();
Checks request_checks();

} // namespace assay::checks
