#pragma once

#include "features/campaign/engine_client.hpp"
#include "store/journal.hpp"

namespace assay::features {

/// Gives each planned trial that this judge has not seen a disposition, and scores where it can. The judge is
/// shown the task and the artifact, and nothing of the target or the outcome. Throws Unanswered.
void judge_trials(EngineClient& client, const std::string& arm, Journal& journal, const fs::path& run_folder);

} // namespace assay::features
