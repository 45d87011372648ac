// The result of a merge: several hosts, or several shards, of one plan.
#pragma once

#include "report/blocks.hpp"
#include "report/result.hpp"

namespace assay::features {

struct MergeSummary {
  report::Verdict verdict = report::Verdict::unresolved;
  Json json;
  report::Blocks brief; ///< For a terminal.
  report::Blocks whole;
};

MergeSummary summarise_merge(const RunData& merged);

/// The machine's name, with the plan's host that the user said it is.
std::string host_of(const RunData& part);

/// A campaign's record, or the one that its merged shards make together, with its trials in the planned
/// order.
std::optional<CampaignRecord> campaign_in(const RunData& run);

} // namespace assay::features
