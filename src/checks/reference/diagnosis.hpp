#pragma once

// Finding the known mistake, if any, that an arm behaves as if it made.

#include "checks/reference/client.hpp"

namespace assay::checks {

/// For an arm within the envelope: looks for a mild mistake, and confirms it on the passages that `fresh`
/// gives.
Task<Finding> screen_for_mistakes(ReferenceClient& client, const Passages& passages,
                                  std::function<Task<Passages>()> fresh);

/// For an arm outside it: fails only if some mistake brings the reference within an envelope or so of the
/// arm.
Task<Finding> explain_distance(ReferenceClient& client, Passages passages);

} // namespace assay::checks
