#pragma once

#include "base/file.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace assay {

/// A table as a spreadsheet saves it: separated by commas, semicolons or tabs, perhaps with a title above its
/// header and with empty rows. Column names match in any letter case, with spaces, `-` and `_` alike.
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
  /// Absent for an empty cell. Throws UsageError, naming the line, for one that is not a number.
  std::optional<double> number(const Row& row, const std::string& column) const;
  [[noreturn]] void refuse(const Row& row, std::string_view cause) const;

private:
  char decimal_mark(const Row& row, const std::string& column) const;

  fs::path m_path;
  std::vector<std::string> m_header;
  std::vector<Row> m_rows;
  mutable std::map<std::string, char> m_decimal_marks; ///< What each column has shown, once it was searched.
};

} // namespace assay
