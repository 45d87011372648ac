#include "checks/groups.hpp"

namespace assay::checks {

const Checks& all_checks() {
  static const Checks checks = [] {
    Checks all;
    for (const auto group : {
             identity_checks,       steadiness_checks,     pin_checks,          parity_checks,
             speed_checks,          tune_checks,           tokens_checks,       vocabulary_checks,
             count_checks,          ladder_checks,         api_protocol_checks, api_text_checks,
             options_effect_checks, options_launch_checks, structured_checks,   tools_checks,
             reasoning_checks,      cache_checks,          batch_checks,        boundary_checks,
             reference_checks,      speculation_checks,    sight_checks,        vision_task_checks,
             embeddings_checks,     cancel_checks,         soak_checks,         command_checks,
             request_checks,
         }) {
      std::ranges::move(group(), std::back_inserter(all));
    }
    return all;
  }();
  return checks;
}

} // namespace assay::checks
