#pragma once

#include "base/record.hpp"
#include "report/table.hpp"

namespace assay::report {

/// One section of a report, as plain text. Each output format lays it out in its own way.
struct Block {
  std::string heading;
  std::vector<std::string> lines;
  Table table;
};
ASSAY_RECORD(Block, heading, lines, table)

using Blocks = std::vector<Block>;

/// Adds the table as a block, unless it has only a header.
void add_table(Blocks& blocks, std::string heading, Table table);

/// If `cut` is true, long tables and cells are truncated, with a pointer to report.md.
std::string blocks_for_terminal(const Blocks& blocks, bool cut);

std::string blocks_as_markdown(const Blocks& blocks);

/// Formats a number with three significant digits, or more if it is large. Anything else becomes "-".
std::string figure_text(const Json& value);

} // namespace assay::report
