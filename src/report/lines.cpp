#include "report/lines.hpp"

#include "util/text.hpp"

#include <fmt/format.h>

namespace assay::report {

std::string verdict_word(Verdict verdict) {
  return verdict == Verdict::unresolved ? "NO VERDICT" : upper(name_of(verdict));
}

std::string status_word(const Row& row) {
  if (row.change != Change::none && row.change != Change::regression) {
    return std::string(name_of(row.change));
  }
  return row.blocking ? upper(name_of(row.status)) : std::string(name_of(row.status));
}

std::string row_label(const Row& row) {
  return row.case_name.empty() ? row.id : row.id + " " + row.case_name;
}

bool stands_out(const Row& row) {
  const bool eventless =
      (row.status == Status::pass || row.status == Status::skip) && row.change == Change::none;
  return !eventless || row.blocking || selects({"parity", "speed"}, row.id);
}

Rows leading_rows(const Result& result) {
  Rows rows;
  std::ranges::copy_if(result.rows, std::back_inserter(rows), stands_out);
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

} // namespace assay::report
