#include "cli/execute.hpp"
#include "report/exports.hpp"

#include "report/page/page.hpp"

#include <iostream>

namespace assay::cli {
namespace {

int run_report(const Arguments& arguments) {
  if (std::ranges::count_if(std::array{"--json", "--markdown", "--html", "--csv", "--junit"},
                            [&](const char* flag) { return arguments.has(flag); }) >
      (arguments.has("--json") && arguments.has("--markdown") ? 2 : 1)) {
    throw UsageError("name one format");
  }
  std::vector<RunData> runs;
  std::ranges::transform(arguments.all("RUN"), std::back_inserter(runs), read_run);
  const report::Report report = runs.size() == 1 ? features::report_of_run(runs[0], features::has_colour())
                                                 : features::report_of_runs(runs);
  if (arguments.has("--html")) {
    std::cout << (report.json.has("run") ? features::page_of(report, runs.back()) : report::to_page(report));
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
  return {
      "report",
      "Print a run's result again, or how figures moved over several runs",
      "  assay report RUN --junit > junit.xml\n  assay report monday tuesday wednesday",
      {{Kind::positionals, "RUN", "DIR", "The run's folder, or several from the oldest; it needs no engine"},
       {Kind::flag, "--markdown", "", "Print it as Markdown"},
       {Kind::flag, "--html", "", "Print it as one page"},
       {Kind::flag, "--csv", "", "Print a row for each case, trial or figure"},
       {Kind::flag, "--junit", "", "Print it as JUnit XML"}},
      run_report};
}

} // namespace assay::cli
