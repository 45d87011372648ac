#include "report/blocks.hpp"

#include "report/markdown_text.hpp"

namespace assay::report {
namespace {

constexpr std::size_t k_rows_in_a_terminal = 12;
constexpr std::size_t k_widest_cell = 70;

std::string cut_table(const Table& whole) {
  Table rows(whole.begin(),
             whole.begin() + std::min<std::ptrdiff_t>(std::ssize(whole), k_rows_in_a_terminal + 1));
  for (auto& row : rows) {
    for (std::string& cell : row) {
      cell = cell.size() > k_widest_cell ? std::string(head(cell, k_widest_cell - 3)) + "..." : cell;
    }
  }
  const std::size_t more = whole.size() - rows.size();
  return aligned(rows) + (more > 0 ? fmt::format("  and {} more in report.md\n", more) : "");
}

} // namespace

void add_table(Blocks& blocks, std::string heading, Table table) {
  if (table.size() > 1) {
    blocks.push_back({.heading = std::move(heading), .table = std::move(table)});
  }
}

std::string blocks_for_terminal(const Blocks& blocks, bool cut) {
  std::string text;
  for (const auto& [heading, lines, table] : blocks) {
    text += heading.empty() ? "" : "\n" + printable(heading) + "\n";
    for (const std::string& line : lines) {
      text += "  " + printable(line) + "\n";
    }
    text += cut ? cut_table(table) : aligned(table);
  }
  return text;
}

std::string blocks_as_markdown(const Blocks& blocks) {
  std::string text;
  for (const auto& [heading, lines, table] : blocks) {
    text += heading.empty() ? "" : "\n## " + markdown_text(heading) + "\n";
    for (const std::string& line : lines) {
      text += "\n" + markdown_text(line) + "\n";
    }
    text += table.empty() ? "" : "\n" + to_markdown(table);
  }
  return text;
}

std::string figure_text(const Json& value) {
  const auto number = value.number();
  return !number ? "-" : fmt::format(fmt::runtime(std::abs(*number) >= 100 ? "{:.0f}" : "{:.3g}"), *number);
}

} // namespace assay::report
