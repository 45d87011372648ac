#pragma once

#include "config/bench.hpp"

namespace assay {

/// Describes a CSV of another tool's measurements, which has one row for each arm in each round.
struct RoundsLayout {
  std::string arm = "arm";
  std::string round = "round";
  std::string model;                          ///< The column that names the model, if any.
  std::vector<std::string> groups;            ///< Further columns that distinguish experiments.
  std::string status;                         ///< The column that reads "ok" in the rows that count, if any.
  std::map<std::string, std::string> metrics; ///< Maps decode, prefill, throughput and ttft to their columns.
  std::string base = "base";
  std::string null;
  std::vector<std::string> candidates; ///< If this is empty, every other arm is a candidate.
};

/// Throws UsageError.
std::vector<ImportedSeries> read_rounds(const fs::path& file, const RoundsLayout& layout);

} // namespace assay
