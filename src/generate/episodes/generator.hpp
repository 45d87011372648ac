#pragma once

#include "base/stats/random.hpp"
#include "generate/episodes/spec.hpp"

namespace assay {

/// Returns an episode of one request, several in turn or at once, or a walk through an engine's cache.
/// Features hide one another's bugs, so each episode first draws the subset of them that it may use.
EpisodeSpec random_episode(stats::Random random);

} // namespace assay
