#include "report/table.hpp"

#include "base/text.hpp"
#include "report/markdown_text.hpp"

#include <fmt/format.h>

namespace assay::report {

std::string aligned(const Table& table) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], printable(row[i]).size());
    }
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("  {:{}}", printable(row[i]), widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string to_markdown(const Table& table) {
  std::string text;
  for (const auto& row : table) {
    std::string rule;
    for (const std::string& cell : row) {
      text += fmt::format("| {} ", markdown_text(cell));
      rule += "|---";
    }
    text += &row == table.data() ? "|\n" + rule + "|\n" : "|\n";
  }
  return text;
}

} // namespace assay::report
