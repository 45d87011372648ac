#include "cli/campaigning.hpp"

#include "cli/execute.hpp"
#include "report/campaign/summary.hpp"
#include "report/fleet/fleet.hpp"

#include "features/campaign/campaigner.hpp"

namespace assay::cli {

int finish_campaign(Store& store, runner::ArmPool& fleet, const Arguments& arguments) {
  work_on(store, [&] { workflows::Campaigner(store, fleet).finish(); });
  return print_report(refresh_report(store.folder()), arguments);
}

Attempts earlier_trials(const fs::path& folder) {
  const auto record = report::campaign_in(read_run(folder));
  if (!record) {
    throw UsageError("{}: not a campaign's folder", folder.string());
  }
  return report::as_earlier(*record);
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

} // namespace assay::cli
