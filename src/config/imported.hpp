#pragma once

#include "config/bench.hpp"

namespace assay {

/// How a CSV of another tool's rounds is laid out: a row for each arm in each round.
struct RoundsLayout {
  std::string arm = "arm";
  std::string round = "round";
  std::string model;               ///< A column; may be empty.
  std::vector<std::string> groups; ///< Further columns that tell one experiment from another.
  std::string status;              ///< A column that reads "ok" in the rows that count; may be empty.
  std::map<std::string, std::string> metrics; ///< The column of each of decode, prefill, throughput and ttft.
  std::string base = "base";
  std::string null;
  std::vector<std::string> candidates; ///< Empty for every other arm.
};

/// Throws UsageError.
std::vector<ImportedSeries> read_rounds(const fs::path& file, const RoundsLayout& layout);

} // namespace assay
