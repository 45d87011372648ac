#pragma once

#include "evidence/attempt.hpp"
#include "evidence/store.hpp"
#include "report/result.hpp"

namespace assay::report {

/// A campaign's result, from its folder alone.
struct CampaignSummary {
  Verdict verdict = Verdict::unresolved;
  Json json; ///< All that the text is made of.
};

/// `record.earlier` is what it is held against, if anything.
CampaignSummary summarise(const Store& store, const CampaignRecord& record);

/// Another campaign's trials, named so that they can be a record's `earlier`.
Attempts as_earlier(const CampaignRecord& record);

/// For a terminal, where long lists are cut, or whole as Markdown.
std::string campaign_text(const Json& summary, bool as_markdown);

} // namespace assay::report
