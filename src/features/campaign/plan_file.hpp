#pragma once

#include "config/plan.hpp"
#include "features/campaign/scenarios.hpp"

namespace assay::features {

struct CampaignFile {
  Campaign campaign;
  Plan plan; ///< It holds the arms and the seed.
};

/// Reads a campaign's file. One that has only scenarios gives a campaign of them all, with no targets. Throws
/// UsageError.
CampaignFile read_campaign(const fs::path& path, std::optional<std::int64_t> seed);

/// Moves the secrets in the campaign's outside commands into the variables that it returns.
Environment take_out_commands_secrets(Campaign& campaign);

} // namespace assay::features
