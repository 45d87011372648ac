#pragma once

// Holds a generated episode on the new arm against the same one on the baseline. These functions are pure.

#include "checks/search/judging.hpp"

namespace assay::checks {

constexpr const char* k_prompt_changes = "template.changes";
constexpr const char* k_latency = "api.latency";

/// Adds the ways in which the new arm's prompts differ from the baseline's.
void compare_prompts(const JudgedEpisode& base, JudgedEpisode& episode);

/// Adds the requests that the new arm takes far longer over than its usual pace explains.
void compare_times(const Target& base_target, const JudgedEpisode& base, const Target& target,
                   JudgedEpisode& episode);

} // namespace assay::checks
