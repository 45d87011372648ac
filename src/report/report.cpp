#include "report/report.hpp"

#include "base/shell.hpp"
#include "report/campaign/summary.hpp"
#include "report/figures.hpp"
#include "report/fleet/fleet.hpp"
#include "report/formats.hpp"
#include "report/lines.hpp"
#include "report/markdown_text.hpp"
#include "report/pasting.hpp"

namespace assay::report {
namespace {

/// `brief` is what a terminal gets of the blocks. `run` is what they are about, if that is a run.
Report laid_out(Verdict verdict, Json json, Blocks blocks, const Blocks& brief, const RunData& run = {}) {
  const std::string opening = fmt::format("{}: {}", verdict_word(verdict), json["summary"].text());
  const std::string folder = printable(shell_quote(json["run"].text()));
  const bool can_resume = !json["complete"].is_true() && json["command"].text() == "campaign";
  std::string terminal =
      fmt::format("{}\n{}{}", printable(opening), brief.empty() || brief[0].heading.empty() ? "\n" : "",
                  blocks_for_terminal(brief, json.has("run")));
  terminal += json.has("run") ? fmt::format("\nEvidence, report.md and report.html are in {}\n", folder) : "";
  terminal += can_resume ? fmt::format("To finish it: assay resume {}\n", folder) : "";
  Blocks pasted = blocks;
  std::string title = opening;
  fit_to_paste(title, pasted, run);
  std::string markdown = "# " + markdown_text(title) + "\n" + blocks_as_markdown(pasted);
  return {verdict, std::move(json), std::move(terminal), std::move(markdown), std::move(blocks)};
}

Report campaign_report(const RunData& dossier) {
  auto [verdict, json] = summarise(dossier, *dossier.campaign);
  const Blocks brief = campaign_blocks(json, false);
  Blocks whole = campaign_blocks(json, true);
  return laid_out(verdict, std::move(json), std::move(whole), brief, dossier);
}

Report bisection_report(const RunData& dossier) {
  const Row found = dossier.findings.empty() ? Row{.id = "bisect.first",
                                                   .status = Status::unresolved,
                                                   .blocking = true,
                                                   .summary = "the bisection is unfinished"}
                                             : dossier.findings[0];
  Table steps{{"build", "is", "finding", "run"}};
  for (const Json& step : found.data["steps"].items()) {
    steps.push_back({step["build"].text(), step["side"].text(), step["finding"].text(), step["run"].text()});
  }
  Blocks blocks(found.details.empty() ? 0 : 1, {.lines = found.details});
  add_table(blocks, "Builds that were tried, in that order", std::move(steps));
  const Verdict verdict = found.status == Status::pass ? Verdict::pass : Verdict::unresolved;
  Json json = Json::object({{"schema", k_json_schema},
                            {"command", "bisect"},
                            {"verdict", name_of(verdict)},
                            {"summary", found.summary},
                            {"complete", dossier.complete},
                            {"run", dossier.folder},
                            {"host", dossier.header.host},
                            {"checks", Json::array({row_json(found)})}});
  return laid_out(verdict, json.update(found.data), blocks, blocks, dossier);
}

Report merged_report(const RunData& dossier) {
  FleetSummary fleet = summarise_fleet(dossier);
  return laid_out(fleet.verdict, std::move(fleet.json), std::move(fleet.whole), fleet.brief, dossier);
}

Blocks derived_blocks(const std::vector<Json>& derived) {
  Blocks blocks;
  for (const Json& figure : derived) {
    const std::string units = figure["coverage"]["of"].text();
    const auto share = [&](const Json& own) {
      return fmt::format("{} of {} {}", own["available"].dump(), own["total"].dump(), units);
    };
    Table table{{"", std::string(trim("median " + figure["unit"].text())), "observations", "coverage"}};
    for (const Json& group : figure["groups"].items()) {
      table.push_back(
          {group["name"].text(), figure_text(group["median"]), group["observations"].dump(), share(group)});
    }
    blocks.push_back(
        {figure["name"].text() + ", derived from the logs afterwards",
         {fmt::format(
             "Found by {} in {} on {}. Each value is a median of medians, and no verdict rests on it.",
             figure["pattern"].text(), share(figure["coverage"]), figure["written"].text())},
         std::move(table)});
  }
  return blocks;
}

Report without_derived(const RunData& dossier, bool colour) {
  if (dossier.header.command == "merge") {
    return merged_report(dossier);
  }
  if (dossier.header.command == "bisect") {
    return bisection_report(dossier);
  }
  return dossier.campaign ? campaign_report(dossier) : report_of(result_of(dossier), colour);
}

} // namespace

Report report_of(const RunData& dossier, bool colour) {
  Report report = without_derived(dossier, colour);
  if (!dossier.derived.empty()) {
    report.json.set("derived", dossier.derived);
    append(report, derived_blocks(dossier.derived), true);
  }
  return report;
}

Report report_of(const Result& result, bool colour) {
  Blocks blocks = tables_of(result);
  Block setup{"Set-up", result.notes};
  std::ranges::move(setup_lines(result, result.header.plan.arms), std::back_inserter(setup.lines));
  blocks.push_back(std::move(setup));
  return {result.verdict, to_result_json(result), to_terminal(result, colour),
          to_markdown(fit_to_paste(result)), std::move(blocks)};
}

Report report_of(const std::string& command, Verdict verdict, const std::string& headline, const Json& json,
                 Blocks blocks) {
  const Blocks brief = blocks;
  Json all = Json::object({{"schema", k_json_schema},
                           {"command", command},
                           {"verdict", name_of(verdict)},
                           {"summary", headline}});
  return laid_out(verdict, all.update(json), std::move(blocks), brief);
}

Report report_of(const std::string& command, const std::string& headline, const Rows& rows, Json json) {
  Verdict verdict = std::ranges::any_of(rows, &Row::blocking) ? Verdict::unresolved : Verdict::pass;
  Json checks = Json::array();
  Table table;
  for (const Row& row : rows) {
    verdict = row.status == Status::fail ? Verdict::fail : verdict;
    checks.push(row_json(row));
    table.push_back({status_word(row), row_label(row), row.summary});
  }
  return report_of(command, verdict, headline, json.set("complete", true).set("checks", checks),
                   {{.table = table}});
}

void append(Report& report, const Blocks& blocks, bool cut) {
  report.terminal += blocks_for_terminal(blocks, cut);
  report.markdown += blocks_as_markdown(blocks);
  report.blocks.insert(report.blocks.end(), blocks.begin(), blocks.end());
}

} // namespace assay::report
