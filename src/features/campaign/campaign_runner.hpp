#pragma once

#include "features/campaign/engine_client.hpp"
#include "runner/progress.hpp"
#include "store/journal.hpp"

namespace assay::features {

/// Runs a campaign's trials. An attempt is journalled before it begins and when it ends, so one that was cut
/// short stays on record and its cell is tried again.
class CampaignRunner {
public:
  CampaignRunner(Store& store, runner::ArmPool& pool);

  /// All that is left: the planned cells, and then once more those that moved. Why it stops early, if it
  /// does, goes into the journal.
  void finish();

  /// One cell again, which changes no count. Throws Error if it cannot be run.
  Attempt replay(const TrialCell& cell);

private:
  /// Ends the campaign for now.
  struct Stop {
    std::string cause;
  };

  void close_open_attempts();
  void admit_all(const std::vector<Target>& targets);
  void run_all(const std::vector<TrialCell>& cells, Attempt::Kind kind);
  void require_room() const;
  std::string drift_of(const std::string& target);
  Attempt run(const TrialCell& cell, Attempt::Kind kind);
  void put(const Attempt& attempt);

  Store& m_store;
  Journal m_journal;
  CampaignRecord m_record;
  EngineClient m_client;
  std::map<std::string, Facts> m_admitted;
  runner::Progress m_progress;
};

} // namespace assay::features
