#pragma once

#include "store/attempt.hpp"
#include "store/store.hpp"

namespace assay {

/// What an arm's processes held, so many seconds into a run.
struct MemoryReading {
  std::string arm;
  Seconds at{};
  std::int64_t bytes = 0;
};
ASSAY_RECORD(MemoryReading, arm, at, bytes)

/// All that reports are made of, whether it comes from a run's folder or from a publication.
struct RunData {
  RunHeader header;
  std::string folder;
  std::map<std::string, Facts> arms;
  bool complete = false;
  Seconds took{};
  std::vector<Judged> judged;
  std::vector<MemoryReading> memory;
  std::optional<CampaignRecord> campaign;
  std::vector<Json> derived;  ///< What `derive` has recovered.
  std::vector<RunData> parts; ///< The runs that a merge joined, or that a bisection made.
  Rows findings;              ///< What was found by holding those together.

  /// These read on demand, and give nothing for what is not there.
  std::function<std::optional<Observation>(const std::string& key)> observation;
  std::function<std::string(const std::string& attempt_folder)> transcript;
};
ASSAY_RECORD(RunData, header, folder, arms, complete, took, judged, memory, campaign, derived, parts,
             findings)

/// Where a run keeps its part of this number, counted from 1.
fs::path part_folder(const fs::path& run, std::size_t number);

/// Throws UsageError.
RunData read_run(const fs::path& folder);

} // namespace assay
