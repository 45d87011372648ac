#include "cli/campaigning.hpp"

#include "cli/execute.hpp"
#include "util/interrupt.hpp"
#include "workflows/campaign/campaigner.hpp"

namespace assay::cli {

int finish_campaign(Store& store, runner::Fleet& fleet, const Arguments& arguments) {
  catch_interrupts();
  workflows::Campaigner(store, fleet).finish();
  return print_campaign(store, write_campaign_report(store), arguments);
}

report::CampaignSummary write_campaign_report(const Store& store) {
  report::CampaignSummary summary = read_campaign_summary(store);
  write_file(store.folder() / "report.md", report::campaign_text(summary.json, true));
  return summary;
}

report::CampaignSummary read_campaign_summary(const Store& store, const fs::path& earlier) {
  CampaignRecord record = Journal(store.folder()).read();
  if (!earlier.empty()) {
    record.earlier = report::as_earlier(Journal(earlier).read());
  }
  return report::summarise(store, record);
}

int print_campaign(const Store& store, const report::CampaignSummary& summary, const Arguments& arguments) {
  print(arguments, store.header().command, summary.json,
        report::campaign_text(summary.json, arguments.has("--markdown")));
  return report::exit_code(summary.verdict);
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
