#pragma once

// A corpus is a folder of the episodes that have shown a bug, one to a JSON file.

#include "base/file.hpp"
#include "report/result.hpp"

namespace assay::features {

/// Returns the episodes in the order of their files' names. A folder that does not exist has none. Throws
/// UsageError, naming the file.
std::vector<Json> read_corpus(const fs::path& folder);

/// Adds the episode of each finding to the corpus of its step, if that has one.
void add_to_corpus(const report::Result& result);

} // namespace assay::features
