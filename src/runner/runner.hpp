#pragma once

#include "evidence/store.hpp"
#include "runner/fleet.hpp"

namespace assay::runner {

/// Runs the checks of the store's plan that have no verdict yet, answering from the store every probe that it
/// already holds. An error leaves the run incomplete, so that resuming tries it again. Throws Interrupted.
void run(Store& store, Fleet& fleet);

} // namespace assay::runner
