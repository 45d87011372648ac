#include "cli/campaigning.hpp"

#include "cli/execute.hpp"
#include "report/campaign/summary.hpp"
#include "util/interrupt.hpp"
#include "workflows/campaign/campaigner.hpp"

namespace assay::cli {

int finish_campaign(Store& store, runner::Fleet& fleet, const Arguments& arguments) {
  catch_interrupts();
  workflows::Campaigner(store, fleet).finish();
  write_campaign_report(store);
  return print_campaign(store, arguments);
}

void write_campaign_report(const Store& store) {
  write_file(store.folder() / "report.md",
             report::campaign_text(report::summarise(store, Journal(store.folder()).read()).json, true));
}

int print_campaign(const Store& store, const Arguments& arguments, const fs::path& earlier) {
  CampaignRecord record = Journal(store.folder()).read();
  if (!earlier.empty()) {
    record.earlier = report::as_earlier(Journal(earlier).read());
  }
  const auto [verdict, json] = report::summarise(store, record);
  print(arguments, store.header().command, json, report::campaign_text(json, arguments.has("--markdown")));
  return report::exit_code(verdict);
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
