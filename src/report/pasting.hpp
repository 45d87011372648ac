#pragma once

// report.md and the ready issues are made to be pasted in public. These take out of them what quotes the
// user's prompts, and the values of the arms that are not known to be safe.

#include "report/blocks.hpp"
#include "report/result.hpp"

namespace assay::report {

/// A failure whose requests hold the user's prompts loses them, and names its script instead.
Result fit_to_paste(Result result);

/// Edits the title and the blocks of a report on `run`. `private_texts` are the user's words that its plan
/// lacks.
void fit_to_paste(std::string& title, Blocks& blocks, const RunData& run,
                  const std::vector<std::string>& private_texts);

} // namespace assay::report
