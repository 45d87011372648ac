#include "base/shell.hpp"
#include "base/text.hpp"
#include "protocol/check_ids.hpp"
#include "report/figures.hpp"
#include "report/formats.hpp"
#include "report/items.hpp"
#include "report/lines.hpp"
#include "report/notes.hpp"

#include <fmt/format.h>

namespace assay::report {

namespace {

constexpr std::size_t k_width = 110;
constexpr std::size_t k_status_width = 12;
constexpr std::size_t k_widest_label = 30;

/// Wraps at spaces. Lines after the first are indented by `indent`.
std::string wrapped(std::string_view text, std::size_t indent) {
  std::string result;
  std::size_t column = indent;
  for (const std::string& word : split(printable(text), ' ')) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= k_width;
      result += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    result += word;
    column += word.size();
  }
  return result + "\n";
}

std::string painted(const std::string& text, int code, bool colour) {
  return colour ? fmt::format("\x1b[1;{}m{}\x1b[0m", code, text) : text;
}

constexpr int k_red = 31;
constexpr int k_green = 32;
constexpr int k_yellow = 33;

bool details_are_a_log(const Row& row) {
  return row.id == check_id::k_start || row.id == check_id::k_command || row.status == Status::error;
}

/// Returns how many detail lines to show: up to 12 of a log, and otherwise a few for an important row.
std::size_t details_shown(const Row& row) {
  if (details_are_a_log(row)) {
    return std::min<std::size_t>(row.details.size(), 12);
  }
  return std::min<std::size_t>(row.details.size(),
                               row.blocking ? 4 : (row.id == check_id::k_parity_answers ? 2 : 0));
}

/// Merges consecutive cases that failed in the same way into one row, since one bug often fails several.
Rows folded(const Rows& rows) {
  const auto kind = [](const Row& row) {
    return std::tie(row.step_index, row.id, row.status, row.change, row.reason, row.known_issue);
  };
  Rows shown;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if(first + 1, rows.end(), [&](const Row& row) {
      return kind(row) != kind(*first) || selects({"parity", "speed"}, row.id) ||
             row.status == Status::pass || row.reason == "diagnostic" || row.data.has("episode") ||
             (row.reason == "moved" && row.headline != first->headline);
    });
    std::vector<std::string> others;
    std::transform(first + 1, end, std::back_inserter(others), [](const Row& row) { return row.case_name; });
    shown.push_back(*first);
    shown.back().summary += others.empty() ? "" : fmt::format(". Likewise: {}", join(others, "; "));
    first = end;
  }
  return shown;
}

std::string row_lines(const Row& row, std::size_t label_width, bool colour) {
  const int code = row.status == Status::pass ? k_green : (row.blocking ? k_red : k_yellow);
  const std::size_t indent = 2 + k_status_width + label_width + 2;
  const std::string label = printable(row_label(row));
  std::string text = fmt::format(
      "  {}{:{}}{}{}", painted(fmt::format("{:{}}", status_word(row), k_status_width), code, colour), label,
      label_width, label.size() > label_width ? "\n" + std::string(indent, ' ') : "  ",
      wrapped(row_finding(row), indent));
  const std::size_t margin = 2 + k_status_width + 2;
  for (std::size_t i = 0; i < details_shown(row); ++i) {
    text += details_are_a_log(row) ? "    | " + printable(row.details[i]) + "\n"
                                   : std::string(margin, ' ') + wrapped(row.details[i], margin);
  }
  if (const std::size_t hidden = row.details.size() - details_shown(row);
      hidden > 0 && details_shown(row) > 0) {
    text += fmt::format("{:{}}and {} more in report.md\n", "", margin, hidden);
  }
  return text;
}

std::string table_of(const Rows& all, bool reasons, bool colour) {
  const Rows rows = folded(leading_rows(all, reasons));
  std::size_t label_width = 0;
  for (const Row& row : rows) {
    label_width = std::max(label_width, std::min(row_label(row).size(), k_widest_label));
  }
  std::string text;
  for (const Row& row : rows) {
    text += row_lines(row, label_width, colour);
  }
  for (const Status status : {Status::pass, Status::skip}) {
    if (const std::string counts = quiet_counts(all, status); !counts.empty()) {
      text += "  " +
              painted(fmt::format("{:{}}", name_of(status), k_status_width),
                      status == Status::pass ? k_green : k_yellow, colour) +
              wrapped(counts, 2 + k_status_width);
    }
  }
  return text;
}

std::string labelled(const std::string& label, std::string_view text) {
  return fmt::format("  {:{}}{}\n", printable(label) + " ", k_status_width, printable(text));
}

std::string arms_and_rows(const Result& result, bool colour) {
  std::string text;
  for (const ArmSpec& arm : result.header.plan.arms) {
    text += result.arms.contains(arm.name) ? labelled(arm.name, arm_label(result.arms.at(arm.name))) : "";
  }
  return text + (text.empty() ? "" : "\n") +
         table_of(result.rows, result.verdict == Verdict::unresolved, colour);
}

std::string facts_and_items(const Result& result, bool colour) {
  std::string text = labelled("host", host_label(result));
  for (const auto& [name, value] : facts_of(result)) {
    text += labelled(name, value);
  }
  if (const Rows failed_setup = failed_setup_rows(result); !failed_setup.empty()) {
    text += "\n" + table_of(failed_setup, false, colour);
  }
  for (const ItemResult& item : items_of(result)) {
    const int code = item.status == Status::pass
                         ? k_green
                         : (std::ranges::any_of(item.rows, &Row::blocking) ? k_red : k_yellow);
    text += fmt::format("\n{}: {}", printable(item.name), painted(item.word, code, colour));
    text += item.rows[0].id == check_id::k_item ? ", as " + printable(item.rows[0].summary) + "\n"
                                                : "\n" + table_of(item.rows, false, colour);
  }
  return text;
}

} // namespace

std::string to_terminal(const Result& result, bool colour) {
  const int code = std::array{k_green, k_red, k_yellow}.at(static_cast<std::size_t>(result.verdict));
  std::string text = fmt::format("{}: {}\n\n", painted(verdict_word(result.verdict), code, colour),
                                 printable(result.headline));
  text += (result.header.plan.sections.empty() ? arms_and_rows(result, colour)
                                               : facts_and_items(result, colour)) +
          "\n";
  for (const auto& [title, lines, table] : tables_of(result)) {
    text += printable(title) + "\n" + aligned(table) + "\n";
  }
  for (const std::string& note : result.notes) {
    text += wrapped(note, 0);
  }
  const std::string folder = printable(shell_quote(result.folder.string()));
  if (result.took > Seconds()) {
    // An interrupted probe is not stored, so its time is not counted.
    text +=
        fmt::format("{} {}. ", result.complete ? "Took" : "What finished took", format_duration(result.took));
  }
  text += fmt::format("Evidence, report.md and report.html are in {}\n", folder);
  if (std::ranges::any_of(result.rows, [](const Row& row) { return row.failure.has_value(); })) {
    text += fmt::format("Ready issues, each with its reproduction, are in {}/issues\n", folder);
  }
  return result.complete ? text : text + fmt::format("To finish it: assay resume {}\n", folder);
}

} // namespace assay::report
