#include "report/waivers.hpp"

#include "base/text.hpp"
#include "checks/blocking.hpp"
#include "report/lines.hpp"

#include <fmt/format.h>

namespace assay::report {

namespace {

bool names(const KnownIssue& issue, const Row& row) {
  const std::vector<std::string> cases{"", lower(row.case_name), lower(row.step), lower(full_case(row))};
  const std::string item = lower(row.item);
  return (issue.check.empty() ? !checks::is_housekeeping(row) || row.status == Status::fail
                              : selects({issue.check}, row.id)) &&
         has(cases, issue.case_name) &&
         has(std::vector<std::string>{"", item, item.substr(0, item.find(". "))}, lower(issue.item));
}

/// Returns why the issue leaves this failure blocking, or nothing if it is about something else.
std::string why_not_waived(const KnownIssue& issue, const Row& row, const Rows& rows) {
  if (names(issue, row)) {
    return fmt::format("The known issue for {} waives this failure only with {} = true.", row.id,
                       row.reason == "hung" ? "hang" : "crash");
  }
  KnownIssue for_any_case = issue;
  for_any_case.case_name.clear();
  if (!names(for_any_case, row) ||
      std::ranges::any_of(rows, [&](const Row& other) { return names(issue, other); })) {
    return "";
  }
  return fmt::format("A known issue names the case {}, which this run lacks. The failing case of {} is {}.",
                     in_quotes(issue.case_name), row.id, in_quotes(full_case(row)));
}

} // namespace

void apply_known_issues(Result& result) {
  for (const KnownIssue& issue : result.header.plan.known_issues) {
    std::vector<Row*> named;
    for (Row& row : result.rows) {
      if (names(issue, row)) {
        named.push_back(&row);
        const bool is_failure = row.status == Status::fail || row.change == Change::unknown;
        row.known_issue = is_failure && checks::may_waive(issue, row) ? issue.link : row.known_issue;
      }
    }
    std::erase_if(named, [](const Row* row) { return row->reason == "not_applicable"; });
    if (!named.empty() &&
        std::ranges::all_of(named, [](const Row* row) { return row->status == Status::pass; })) {
      named[0]->change = Change::fixed;
      named[0]->known_issue = issue.link;
      named[0]->summary = "the known issue is fixed, so its waiver can go; " + named[0]->summary;
    }
  }
}

std::vector<std::string> missed_waivers(const Result& result) {
  std::vector<std::string> sentences;
  for (const KnownIssue& issue : result.header.plan.known_issues) {
    for (const Row& row : result.rows) {
      if (std::string why = checks::fails_the_run(row) ? why_not_waived(issue, row, result.rows) : "";
          !why.empty()) {
        sentences.push_back(std::move(why));
        break;
      }
    }
  }
  return sentences;
}

} // namespace assay::report
