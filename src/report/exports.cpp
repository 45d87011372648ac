#include "report/exports.hpp"

#include "store/attempt.hpp"

namespace assay::report {
namespace {

using Columns = std::vector<std::string>;

std::string cell_text(const Json& value) {
  if (value.is_null() || value.is_string()) {
    return value.text();
  }
  return value.number() && !value.integer() ? fmt::format("{:.10g}", *value.number()) : value.dump();
}

/// Makes a table of `items`. The `outer` columns come from each item, and `inner` from its member `holder`.
Table listing(const Json& items, const Columns& outer, const char* holder, const Columns& inner) {
  Table table{outer};
  table[0].insert(table[0].end(), inner.begin(), inner.end());
  for (const Json& item : items.items()) {
    auto& row = table.emplace_back();
    std::ranges::transform(outer, std::back_inserter(row),
                           [&](const std::string& key) { return cell_text(item[key]); });
    const Json held = item[holder];
    std::ranges::transform(inner, std::back_inserter(row),
                           [&](const std::string& key) { return cell_text(held[key]); });
  }
  return table;
}

std::string csv_cell(const std::string& cell) {
  std::string text = printable(cell);
  const std::string_view opening = trim(text).substr(0, 1);
  if (!opening.empty() && contains("=+-@", opening) && !parse_number(text)) {
    text.insert(0, "'");
  }
  // Semicolons are quoted too, because spreadsheets in some locales split cells at them.
  return text.find_first_of(",;\"") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

struct Suite {
  std::string cases;
  std::map<std::string, int> counts;

  /// `outcome` is "failure", "error", "skipped" or empty.
  void add(const std::string& group, const std::string& name, const std::string& outcome,
           const std::string& message, const std::vector<std::string>& lines) {
    ++counts["tests"];
    ++counts[outcome];
    std::string body;
    std::ranges::for_each(lines, [&](const std::string& line) { body += markup_text(line) + "\n"; });
    cases +=
        fmt::format("    <testcase classname=\"{}\" name=\"{}\">", markup_text(group), markup_text(name));
    cases += outcome.empty()
                 ? fmt::format("<system-out>{}</system-out>", markup_text(message))
                 : fmt::format("<{0} message=\"{1}\">{2}</{0}>", outcome, markup_text(message), body);
    cases += "</testcase>\n";
  }
};

std::string outcome_of(const Json& row) {
  if (row["blocking"].is_true()) {
    return row["status"].text() == "fail" ? "failure" : "error";
  }
  return row["status"].text() == "pass" ? "" : "skipped";
}

std::string joined(const Json& item, const Columns& keys) {
  std::vector<std::string> parts;
  std::ranges::transform(keys, std::back_inserter(parts),
                         [&](const std::string& key) { return item[key].text(); });
  std::erase(parts, "");
  return join(parts, ", ");
}

} // namespace

Table sheet_of(const Json& report) {
  if (report.has("trials")) {
    return listing(report["trials"],
                   {"cell", "target", "model", "engine", "suite", "scenario", "repetition", "hardware",
                    "started", "passed", "aided", "blame", "rule", "grade", "score", "evidence"},
                   "measures", {k_measures.begin(), k_measures.end()});
  }
  if (report.has("trend")) {
    return listing(report["trend"], {"figure", "run", "build", "status", "value", "unit", "moved"}, "", {});
  }
  return listing(report["checks"],
                 {"id", "case", "item", "model", "host", "arm", "against", "status", "change", "blocking",
                  "reason", "summary"},
                 "data", {"value", "base", "new", "unit", "ratio", "low", "high", "kl"});
}

std::string to_csv(const Table& table) {
  std::string text;
  for (const auto& row : table) {
    for (const std::string& cell : row) {
      text += (&cell == row.data() ? "" : ",") + csv_cell(cell);
    }
    text += "\r\n";
  }
  return text;
}

std::string to_junit(const Json& report) {
  Suite suite;
  const std::string verdict = report["verdict"].text();
  suite.add("assay", "verdict", verdict == "pass" ? "" : (verdict == "fail" ? "failure" : "error"),
            report["summary"].text(), {});
  for (const Json& row : report["checks"].items()) {
    const std::string outcome = outcome_of(row);
    suite.add(row["id"].text(), joined(row, {"host", "item", "case", "arm"}), outcome,
              (outcome == "skipped" ? joined(row, {"status", "change", "known_issue"}) + ": " : "") +
                  row["summary"].text(),
              from_json<std::vector<std::string>>(row["details"]));
  }
  for (const Json& trial : report["trials"].items()) {
    suite.add("trials." + trial["target"].text(), trial["cell"].text(),
              trial["passed"].is_true() ? "" : "skipped", joined(trial, {"outcome", "evidence"}), {});
  }
  const std::string counts =
      fmt::format(R"(name="assay {}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
                  markup_text(report["command"].text()), suite.counts["tests"], suite.counts["failure"],
                  suite.counts["error"], suite.counts["skipped"], report["seconds"].number().value_or(0));
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite {}>\n{}  "
                     "</testsuite>\n</testsuites>\n",
                     counts, suite.cases);
}

std::string markup_text(std::string_view text) {
  std::string result = printable(text);
  // The last two are the only other characters that XML forbids.
  for (const auto& [from, to] : {std::pair("&", "&amp;"),
                                 {"<", "&lt;"},
                                 {">", "&gt;"},
                                 {"\"", "&quot;"},
                                 {"\xef\xbf\xbe", "\\ufffe"},
                                 {"\xef\xbf\xbf", "\\uffff"}}) {
    result = replace_all(std::move(result), from, to);
  }
  return result;
}

} // namespace assay::report
