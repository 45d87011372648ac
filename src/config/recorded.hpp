#pragma once

#include "config/steps.hpp"

namespace assay {

/// Names the columns of a CSV of recorded speeds. The defaults match mlxcel's benchmarks.
struct RecordedColumns {
  std::string key = "model";
  std::string decode = "decode_tok_s";
  std::string prefill; ///< If this is empty, prefill is not read.
};

/// Reads the speeds in the rows whose key is `name`, or its file name if it is a path. Several rows give
/// their median, and a row with no figures gives no speeds. Throws UsageError.
Recorded read_recorded(const fs::path& file, const RecordedColumns& columns, const std::string& name);

} // namespace assay
