// Summarises a merge of several hosts, or several shards, of one plan.
#pragma once

#include "report/blocks.hpp"
#include "report/result.hpp"

namespace assay::features {

struct MergeSummary {
  report::Verdict verdict = report::Verdict::unresolved;
  Json json;
  report::Blocks brief; ///< The terminal gets only these.
  report::Blocks whole;
};

MergeSummary summarise_merge(const RunData& merged);

/// Returns the machine's name, with the plan's host if the user named one.
std::string host_of(const RunData& part);

/// Returns a campaign's record, or the joined record of its merged shards with the trials in their planned
/// order.
std::optional<CampaignRecord> campaign_in(const RunData& run);

} // namespace assay::features
