#pragma once

#include "generate/episodes/spec.hpp"

namespace assay {

/// Returns an episode for each value, kind of text, style, form and route that the generator has, with little
/// else in it. Among random episodes one bug often hides another, and here none does.
const std::vector<EpisodeSpec>& single_feature_episodes();

} // namespace assay
