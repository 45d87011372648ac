#pragma once

#include "checks/search/target.hpp"

namespace assay::checks {

/// Returns the episode without what the target cannot do, and without the parts that contradict one another.
/// Every request of the result is valid, and has one right reply.
EpisodeSpec fit_to(const Target& target, EpisodeSpec episode, bool may_disrupt);

/// True if the request offers any tool.
bool offers_tools(const RequestSpec& spec);

} // namespace assay::checks
