#pragma once

#include "report/blocks.hpp"
#include "report/result.hpp"

namespace assay::report {

/// A run of any kind, ready to be printed.
struct Report {
  Verdict verdict = Verdict::unresolved;
  Json json; ///< What `--json` prints. The CSV, JUnit and the page are made from it.
  std::string terminal;
  std::string markdown;
  Blocks blocks; ///< What the page shows as tables and text.
};

/// Makes a report of a JSON result and its blocks. The terminal gets only `brief`. The Markdown loses what
/// quotes the prompts of `run`, or `private_texts`.
Report lay_out(Verdict verdict, Json json, Blocks blocks, const Blocks& brief, const RunData& run,
               const std::vector<std::string>& private_texts);

Report report_of(const Result& result, bool colour = false);

/// One that has only blocks to show under its verdict. `json` has the rest of its fields, and may name a
/// `run`.
Report report_of(const std::string& command, Verdict verdict, const std::string& headline, const Json& json,
                 Blocks blocks);

/// One of a few rows that belong to no run. They decide its verdict by whether they block.
Report report_of(const std::string& command, const std::string& headline, const Rows& rows, Json json);

/// Adds the blocks to each of its texts. `cut` is as for `blocks_for_terminal`.
void append(Report& report, const Blocks& blocks, bool cut);

} // namespace assay::report
