#pragma once

#include "store/store.hpp"

namespace assay::runner {

/// Whether the probe asks about the replies that are stored, and so needs no engine.
bool is_review(const Probe& probe);

Observation review_stored(const Probe& probe, const Store& store);

} // namespace assay::runner
