#pragma once

#include "features/campaign/engine_client.hpp"
#include "store/attempt.hpp"

namespace assay::features {

/// Has the target do the attempt's scenario in `folder`, and fills in the attempt's marks, events and
/// measures. The transcript is kept there, even if this throws Interrupted or Unanswered.
void run_trial(EngineClient& client, const Campaign& campaign, const Plan& plan, const fs::path& folder,
               Attempt& attempt);

/// Whether the target answers a chat and, if the campaign has tools, shows them to its model.
Admission admit(EngineClient& client, const Campaign& campaign, const Target& target);

} // namespace assay::features
