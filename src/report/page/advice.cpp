#include "report/page/advice.hpp"

#include "base/shell.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

namespace assay::report {
namespace {

constexpr std::size_t k_most_named = 3;

Json step(const std::string& text, const std::string& command = "") {
  return Json::object({{"text", text}, {"command", command}});
}

std::vector<Json> rows_where(const Json& report, bool blocking, bool failed) {
  std::vector<Json> rows = report["checks"].items();
  std::vector<std::string> ids;
  std::erase_if(rows, [&](const Json& row) {
    const std::string status = row["status"].text();
    const bool is_wanted = row["blocking"].is_true() == blocking &&
                           (failed ? status == "fail" : status != "fail" && status != "pass") &&
                           (blocking || status != "skip") && !has(ids, row["id"].text());
    if (is_wanted) {
      ids.push_back(row["id"].text());
    }
    return !is_wanted;
  });
  rows.resize(std::min(rows.size(), k_most_named));
  return rows;
}

void advise_on_failure(const Json& report, Json& steps) {
  steps.push(step("Do not ship this build as it is."));
  for (const Json& row : rows_where(report, true, true)) {
    const std::string issue =
        row.has("issue") ? fmt::format(" A ready bug report is in {}.", row["issue"].text()) : "";
    steps.push(
        step(fmt::format("{}: {}{}", row["id"].text(),
                         row.has("cause") ? row["cause"].text() : row["summary"].text() + ".", issue)));
  }
  if (report["command"].text() == "compare") {
    steps.push(step("To find the build that broke it, list the builds from good to bad:",
                    fmt::format("assay bisect --from {} GOOD ... BAD", shell_quote(report["run"].text()))));
  }
}

} // namespace

Json advice_on(const Json& report) {
  Json steps = Json::array();
  const std::string verdict = report["verdict"].text();
  const std::string command = report["command"].text();
  if (verdict == "fail") {
    advise_on_failure(report, steps);
  } else if (verdict == "unresolved") {
    steps.push(step("This is no pass. Settle what stayed open before you rely on it."));
    for (const Json& row : rows_where(report, true, false)) {
      steps.push(step(
          fmt::format("{}: {}.", trim(row["id"].text() + " " + row["item"].text() + " " + row["case"].text()),
                      row["summary"].text())));
    }
  } else if (command == "bisect") {
    steps.push(step("Read what changed in that build."));
  } else {
    steps.push(step("Nothing that was measured stands in the way."));
    if (const auto crashes = report["totals"]["failures"]["engine"].count()) {
      steps.push(step(fmt::format("Still, an engine was at fault in {}. Details lists them.",
                                  count_of(*crashes, "trial"))));
    }
    for (const bool failed : {false, true}) {
      std::vector<std::string> ids;
      std::ranges::transform(rows_where(report, false, failed), std::back_inserter(ids),
                             [](const Json& row) { return row["id"].text(); });
      if (!ids.empty()) {
        steps.push(step(fmt::format("{}, such as {}.",
                                    failed ? "Some failures do not block" : "Some questions stayed open",
                                    join(ids, ", "))));
      }
    }
  }
  if (report.has("complete") && !report["complete"].is_true() && command != "merge" && command != "bisect") {
    steps.push(
        step("The run is unfinished. To ask the rest:", "assay resume " + shell_quote(report["run"].text())));
  }
  return steps;
}

} // namespace assay::report
