#include "checks/groups.hpp"

namespace assay::checks {

const Checks& all_checks() {
  static const Checks checks = [] {
    Checks all;
    for (const auto group : {
             identity_checks,       steadiness_checks,     capability_checks,   pin_checks,
             parity_checks,         speed_checks,          tune_checks,         tokens_checks,
             prompt_checks,         vocabulary_checks,     count_checks,        ladder_checks,
             api_protocol_checks,   api_text_checks,       api_stop_checks,     api_route_checks,
             api_parity_checks,     options_effect_checks, options_draw_checks, options_isolation_checks,
             options_launch_checks, structured_checks,     tools_checks,        reasoning_checks,
             cache_checks,          batch_checks,          boundary_checks,     sweep_checks,
             reach_checks,          reference_checks,      speculation_checks,  sight_checks,
             vision_task_checks,    embeddings_checks,     cancel_checks,       soak_checks,
             command_checks,        request_checks,
         }) {
      std::ranges::move(group(), std::back_inserter(all));
    }
    return all;
  }();
  return checks;
}

const Check* check_named(std::string_view name) {
  const auto found = std::ranges::find(all_checks(), name, &Check::name);
  return found == all_checks().end() ? nullptr : &*found;
}

int turn_of(const Check& check) {
  static const std::vector<std::vector<std::string>> turns{{"identity", "tokens.text", "tokens.bos",
                                                            "tokens.special", "tokens.prompt", "api",
                                                            "structured", "tools", "embeddings"},
                                                           {"options", "reasoning", "boundary.overflow"},
                                                           {"parity"},
                                                           {"cache", "batch", "boundary", "speculation"}};
  const auto holds_it = [&](const auto& selectors) { return selects(selectors, check.name()); };
  return static_cast<int>(std::ranges::find_if(turns, holds_it) - turns.begin());
}

} // namespace assay::checks
