#pragma once

// Finds the known mistake, if any, that explains an arm's output.

#include "checks/reference/client.hpp"

namespace assay::checks {

/// Looks for a mild mistake in an arm within the envelope, and confirms it on the passages that `fresh`
/// gives.
Task<Finding> screen_for_mistakes(ReferenceClient& client, const Passages& passages,
                                  std::function<Task<Passages>()> fresh);

/// Diagnoses an arm outside the envelope. It fails only if some mistake brings the reference within about one
/// envelope of the arm.
Task<Finding> explain_distance(ReferenceClient& client, Passages passages);

} // namespace assay::checks
