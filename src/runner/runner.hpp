#pragma once

#include "runner/arm_pool.hpp"
#include "store/store.hpp"

namespace assay::runner {

/// Runs the checks of the store's plan that have no verdict yet, answering from the store every probe that it
/// already holds. An error leaves the run incomplete, so that resuming tries it again. Throws Interrupted.
void run(Store& store, ArmPool& pool);

} // namespace assay::runner
