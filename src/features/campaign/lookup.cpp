#include "features/campaign/lookup.hpp"

#include "features/campaign/summary.hpp"
#include "features/merge/summary.hpp"

namespace assay::features {

Attempts earlier_trials(const fs::path& folder) {
  const auto record = campaign_in(read_run(folder));
  if (!record) {
    throw UsageError("{}: not a campaign's folder", folder.string());
  }
  return as_earlier(*record);
}

TrialCell cell_named(const CampaignRecord& record, const std::string& name) {
  std::vector<std::string> names;
  for (const Attempt& attempt : record.attempts) {
    if (lower(names.emplace_back(attempt.cell.name())) == lower(name)) {
      return attempt.cell;
    }
  }
  const std::string hint = suggestion(name, names);
  throw UsageError("no trial is called {}{}", in_quotes(name),
                   hint.size() < 300 ? hint : "; report.md lists them");
}

} // namespace assay::features
