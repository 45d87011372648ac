#include "cli/campaigning.hpp"
#include "cli/execute.hpp"
#include "report/exports.hpp"
#include "report/fleet/fleet.hpp"

#include "report/matrix.hpp"
#include "report/page/page.hpp"
#include "report/trend.hpp"

#include <iostream>

namespace assay::cli {
namespace {

bool is_preflight(const RunData& run) {
  return std::ranges::any_of(run.header.plan.items,
                             [](const Item& item) { return item.preflight && !item.preflight->measuring; });
}

report::Report trend_of(const std::vector<RunData>& runs) {
  std::vector<report::Report> reports;
  std::ranges::transform(runs, std::back_inserter(reports),
                         [](const RunData& run) { return report::report_of(run); });
  return report::trend_of(reports);
}

/// Preflights make a release matrix and two campaigns a paired comparison, with the trend after either.
report::Report report_of_several(std::vector<RunData>& runs) {
  report::Report trend = trend_of(runs);
  report::Report report;
  if (std::ranges::all_of(runs, is_preflight)) {
    std::vector<report::Result> results;
    std::ranges::transform(runs, std::back_inserter(results), report::result_of);
    const report::ReleaseMatrix matrix = report::release_matrix(std::move(results));
    report = report::report_of("report", matrix.verdict, matrix.headline,
                               Json::object({{"matrix", matrix.json}}), {{.table = matrix.table}});
  } else if (runs.size() == 2 && report::campaign_in(runs[0]) && report::campaign_in(runs[1])) {
    (runs[1].campaign ? runs[1] : runs[1].parts[0]).campaign->earlier = earlier_trials(runs[0].folder);
    report = report::report_of(runs[1]);
  } else {
    return trend;
  }
  report.json.set("trend", trend.json["trend"]);
  report::append(report, trend.blocks, false);
  return report;
}

int run(const Arguments& arguments) {
  if (std::ranges::count_if(std::array{"--json", "--markdown", "--html", "--csv", "--junit"},
                            [&](const char* flag) { return arguments.has(flag); }) >
      (arguments.has("--json") && arguments.has("--markdown") ? 2 : 1)) {
    throw UsageError("name one format");
  }
  std::vector<RunData> runs;
  std::ranges::transform(arguments.all("RUN"), std::back_inserter(runs), read_run);
  const report::Report report =
      runs.size() == 1 ? report::report_of(runs[0], has_colour()) : report_of_several(runs);
  if (arguments.has("--html")) {
    std::cout << report::to_page(report, report.json.has("run") ? &runs.back() : nullptr);
  } else if (arguments.has("--csv")) {
    std::cout << report::to_csv(report::sheet_of(report.json));
  } else if (arguments.has("--junit")) {
    std::cout << report::to_junit(report.json);
  } else {
    print_report(report, arguments);
  }
  return report::exit_code(report.verdict);
}

} // namespace

Verb report_verb() {
  using Kind = Parameter::Kind;
  return {
      "report",
      "Print a run's result again, or how figures moved over several runs",
      "  assay report RUN --junit > junit.xml\n  assay report monday tuesday wednesday",
      {{Kind::positionals, "RUN", "DIR", "The run's folder, or several from the oldest; it needs no engine"},
       {Kind::flag, "--markdown", "", "Print it as Markdown"},
       {Kind::flag, "--html", "", "Print it as one page"},
       {Kind::flag, "--csv", "", "Print a row for each case, trial or figure"},
       {Kind::flag, "--junit", "", "Print it as JUnit XML"}},
      run};
}

} // namespace assay::cli
