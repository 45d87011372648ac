#include "report/lines.hpp"

#include "report/notes.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

#include <fmt/format.h>

namespace assay::report {

std::string verdict_word(Verdict verdict) {
  return verdict == Verdict::unresolved ? "NO VERDICT" : upper(name_of(verdict));
}

std::string status_word(const Row& row) {
  if (row.status == Status::fail && !row.known_issue.empty()) {
    return "known issue";
  }
  if (row.change != Change::none && row.change != Change::regression) {
    return std::string(name_of(row.change));
  }
  return row.blocking ? upper(name_of(row.status)) : std::string(name_of(row.status));
}

std::string row_label(const Row& row) {
  return row.case_name.empty() ? row.id : row.id + " " + row.case_name;
}

std::string row_finding(const Row& row) {
  return row.known_issue.empty() ? row.summary : fmt::format("{} ({})", row.summary, row.known_issue);
}

bool stands_out(const Row& row) {
  const bool eventless =
      (row.status == Status::pass || row.status == Status::skip) && row.change == Change::none;
  return !eventless || row.blocking || row.notable || selects({"parity", "speed"}, row.id);
}

Rows leading_rows(const Result& result) {
  Rows rows;
  std::ranges::copy_if(result.rows, std::back_inserter(rows), stands_out);
  if (rows.empty() && result.verdict == Verdict::unresolved) {
    // With nothing answered, the reasons are all there is to say.
    std::ranges::copy_if(result.rows, std::back_inserter(rows),
                         [](const Row& row) { return row.status == Status::skip; });
  }
  std::ranges::stable_partition(rows, &Row::blocking);
  return rows;
}

std::string quiet_counts(const Result& result, Status status) {
  std::vector<std::pair<std::string, int>> groups;
  for (const Row& row : result.rows) {
    if (row.status == status && !stands_out(row) && row.id != "identity.start") {
      const std::string group = row.id.substr(0, row.id.find('.'));
      if (groups.empty() || groups.back().first != group) {
        groups.emplace_back(group, 0);
      }
      ++groups.back().second;
    }
  }
  std::vector<std::string> parts;
  parts.reserve(groups.size());
  for (const auto& [group, count] : groups) {
    parts.push_back(fmt::format("{} {}", group, count));
  }
  return join(parts, ", ");
}

std::vector<std::string> setup_lines(const Result& result) {
  std::vector<std::string> lines;
  for (const ArmSpec& arm : result.header.plan.arms) {
    lines.push_back(fmt::format("{}: {}", arm.name, arm_text(arm)));
    if (result.arms.contains(arm.name)) {
      lines.push_back("  " + arm_label(result.arms.at(arm.name)));
    }
  }
  const Json& host = result.header.host;
  lines.push_back(
      fmt::format("host: {}, {} cores, {}, {}", host["cpu"].text(), host["cores"].count().value_or(0),
                  format_bytes(host["memory_bytes"].integer().value_or(0)), host["system"].text()));
  lines.push_back(fmt::format("assay {} {}: {}, depth {}, seed {}, {}", result.header.assay_version,
                              result.header.command, result.header.started, name_of(result.header.plan.depth),
                              result.header.plan.seed, format_duration(result.took)));
  return lines;
}

} // namespace assay::report
