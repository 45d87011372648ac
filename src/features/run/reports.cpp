#include "features/run/reports.hpp"

#include "features/bisect/summary.hpp"
#include "features/campaign/derive.hpp"
#include "features/campaign/lookup.hpp"
#include "features/campaign/summary.hpp"
#include "features/campaign/trial_pages.hpp"
#include "features/campaign/user_scenarios.hpp"
#include "features/merge/summary.hpp"
#include "features/profile/matrix.hpp"
#include "report/page/gallery.hpp"
#include "report/page/page.hpp"
#include "report/trend.hpp"

#include <unistd.h>

namespace assay::features {

namespace {

report::Report report_by_kind(const RunData& run, bool colour) {
  if (run.header.command == "merge") {
    MergeSummary merge = summarise_merge(run);
    return report::lay_out(merge.verdict, std::move(merge.json), std::move(merge.whole), merge.brief, run,
                           user_scenario_texts(run));
  }
  if (run.header.command == "bisect") {
    return bisection_report(run);
  }
  if (run.campaign) {
    const auto [verdict, json] = summarise(run, *run.campaign);
    return report::lay_out(verdict, json, campaign_blocks(json, true), campaign_blocks(json, false), run,
                           user_scenario_texts(run));
  }
  return report::report_of(report::result_of(run), colour);
}

bool is_preflight(const RunData& run) {
  return std::ranges::any_of(run.header.plan.items,
                             [](const Item& item) { return item.preflight && !item.preflight->measuring; });
}

report::Report trend_of(const std::vector<RunData>& runs) {
  std::vector<report::Report> reports;
  std::ranges::transform(runs, std::back_inserter(reports),
                         [](const RunData& run) { return report_of_run(run); });
  return report::trend_of(reports);
}

} // namespace

report::Report report_of_run(const RunData& run, bool colour) {
  report::Report report = report_by_kind(run, colour);
  if (!run.derived.empty()) {
    report.json.set("derived", run.derived);
    report::append(report, derived_blocks(run.derived), true);
  }
  return report;
}

report::Report report_of_runs(std::vector<RunData>& runs) {
  report::Report trend = trend_of(runs);
  report::Report report;
  if (std::ranges::all_of(runs, is_preflight)) {
    std::vector<report::Result> results;
    std::ranges::transform(runs, std::back_inserter(results), report::result_of);
    const ReleaseMatrix matrix = release_matrix(std::move(results));
    report = report::report_of("report", matrix.verdict, matrix.headline,
                               Json::object({{"matrix", matrix.json}}), {{.table = matrix.table}});
  } else if (runs.size() == 2 && campaign_in(runs[0]) && campaign_in(runs[1])) {
    (runs[1].campaign ? runs[1] : runs[1].parts[0]).campaign->earlier = earlier_trials(runs[0].folder);
    report = report_of_run(runs[1]);
  } else {
    return trend;
  }
  report.json.set("trend", trend.json["trend"]);
  report::append(report, trend.blocks, false);
  return report;
}

std::string page_of(const report::Report& report, const RunData& run) {
  report::Gallery gallery;
  TrialPages trials;
  if (run.campaign) {
    trials.add(run, *run.campaign, "");
  } else if (const auto record = campaign_in(run)) {
    trials.add(run, *record, "");
  } else if (run.header.command == "merge") {
    for (const RunData& part : run.parts) {
      part.campaign ? trials.add(part, *part.campaign, " on " + host_of(part))
                    : gallery.add(part, host_of(part));
    }
  } else {
    gallery.add(run, "");
  }
  return report::to_page(report, report::PageEvidence{run.header.started,
                                                      gallery.json().set("trials", trials.lines()),
                                                      std::move(trials.elements)});
}

bool has_colour() {
  return isatty(STDOUT_FILENO) != 0 && !current_environment().contains("NO_COLOR");
}

void write_report(const report::Report& report, const RunData& run) {
  write_file(fs::path(run.folder) / "report.md", report.markdown);
  write_file(fs::path(run.folder) / "report.html", page_of(report, run));
}

report::Report refresh_report(const fs::path& folder) {
  const RunData run = read_run(folder);
  report::Report report = report_of_run(run, has_colour());
  write_report(report, run);
  return report;
}

} // namespace assay::features
