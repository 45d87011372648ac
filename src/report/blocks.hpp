#pragma once

#include "base/record.hpp"
#include "report/table.hpp"

namespace assay::report {

/// A piece of a report in plain text, which each format lays out in its own way.
struct Block {
  std::string heading;
  std::vector<std::string> lines;
  Table table;
};
ASSAY_RECORD(Block, heading, lines, table)

using Blocks = std::vector<Block>;

/// Adds it, unless it has only a header.
void add_table(Blocks& blocks, std::string heading, Table table);

/// If `cut`, long tables and cells are, with a pointer to report.md.
std::string blocks_for_terminal(const Blocks& blocks, bool cut);

std::string blocks_as_markdown(const Blocks& blocks);

/// Three significant digits, or more for a large number; "-" for what is no number.
std::string figure_text(const Json& value);

} // namespace assay::report
