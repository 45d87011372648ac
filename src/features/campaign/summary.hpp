#pragma once

#include "report/blocks.hpp"
#include "report/result.hpp"

namespace assay::features {

/// A campaign's result, from its folder alone.
struct CampaignSummary {
  report::Verdict verdict = report::Verdict::unresolved;
  Json json; ///< All that the text is made of.
};

/// `record.earlier` is what it is held against, if anything.
CampaignSummary summarise(const RunData& run, const CampaignRecord& record);

/// Another campaign's trials, named so that they can be a record's `earlier`.
Attempts as_earlier(const CampaignRecord& record);

/// The summary for people: what fits a terminal, or the whole of it.
report::Blocks campaign_blocks(const Json& summary, bool whole);

} // namespace assay::features
