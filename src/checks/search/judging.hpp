#pragma once

// Applies the relations to a generated episode. These functions are pure.

#include "checks/search/judged_episode.hpp"

namespace assay::checks {

/// Fills in `broken` and `judged`. It may be called again once sequels have been observed.
void judge_episode(const Target& target, JudgedEpisode& episode);

} // namespace assay::checks
