#pragma once

#include <string>
#include <vector>

namespace assay::report {

/// A table of plain text. The first row is the header.
using Table = std::vector<std::vector<std::string>>;

/// Formats the table in aligned columns for a terminal.
std::string aligned(const Table& table);

std::string to_markdown(const Table& table);

} // namespace assay::report
