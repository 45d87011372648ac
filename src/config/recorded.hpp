#pragma once

#include "config/steps.hpp"

namespace assay {

/// Where a CSV of recorded speeds keeps each thing. The defaults are those of mlxcel's benchmarks.
struct RecordedColumns {
  std::string key = "model";
  std::string decode = "decode_tok_s";
  std::string prefill; ///< Empty to leave it out.
};

/// The speeds in the rows whose key is `name`, or its last part if it is a path. Several rows give their
/// median, and a row with no figures gives no speeds. Throws UsageError.
Recorded read_recorded(const fs::path& file, const RecordedColumns& columns, const std::string& name);

} // namespace assay
