#pragma once

#include "store/attempt.hpp"
#include "store/store.hpp"

namespace assay {

/// Holds the memory of an arm's processes at one time in a run.
struct MemoryReading {
  std::string arm;
  Seconds at{};
  std::int64_t bytes = 0;
};
ASSAY_RECORD(MemoryReading, arm, at, bytes)

/// Holds everything that reports are made from, whether it comes from a run's folder or from a publication.
struct RunData {
  RunHeader header;
  std::string folder;
  std::map<std::string, Facts> arms;
  bool complete = false;
  Seconds took{};
  std::vector<Judged> judged;
  std::vector<MemoryReading> memory;
  std::optional<CampaignRecord> campaign;
  std::vector<Json> derived;  ///< These figures were recovered by `derive`.
  std::vector<RunData> parts; ///< A merge joined these runs, or a bisection made them.
  Rows findings;              ///< These rows come from comparing the parts.

  /// These read on demand, and give nothing for what is not there.
  std::function<std::optional<Observation>(const std::string& key)> observation;
  std::function<std::string(const std::string& attempt_folder)> transcript;
};
ASSAY_RECORD(RunData, header, folder, arms, complete, took, judged, memory, campaign, derived, parts,
             findings)

/// Returns the folder of a run's part. Parts are numbered from 1.
fs::path part_folder(const fs::path& run, std::size_t number);

/// Throws UsageError.
RunData read_run(const fs::path& folder);

} // namespace assay
