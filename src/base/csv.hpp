#pragma once

#include "base/file.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace assay {

/// Reads a table as spreadsheets save it: separated by commas, semicolons or tabs, perhaps with empty rows
/// and a title above the header. Column names ignore letter case, and treat spaces, `-` and `_` alike.
class Csv {
public:
  struct Row {
    int line = 0;
    std::vector<std::string> cells;
  };

  /// The header is the first row that has all of `columns`. Throws UsageError.
  Csv(const fs::path& path, const std::vector<std::string>& columns);

  const std::vector<Row>& rows() const { return m_rows; }
  std::string text(const Row& row, const std::string& column) const;
  /// Returns nothing for an empty cell. Throws UsageError, naming the line, if the cell is not a number.
  std::optional<double> number(const Row& row, const std::string& column) const;
  [[noreturn]] void refuse(const Row& row, std::string_view cause) const;

private:
  char decimal_mark(const Row& row, const std::string& column) const;

  fs::path m_path;
  std::vector<std::string> m_header;
  std::vector<Row> m_rows;
  /// Caches the decimal mark of each column that has been searched.
  mutable std::map<std::string, char> m_decimal_marks;
};

} // namespace assay
