#pragma once

#include "features/campaign/engine_client.hpp"
#include "runner/progress.hpp"
#include "store/journal.hpp"

namespace assay::features {

/// Runs a campaign's trials. An attempt is journalled before it begins and when it ends, so one that was cut
/// short stays on record and its cell is tried again. Only this ordering is separate from runner::run: trials
/// keep their planned rotation, while checks are reordered to save launches. A campaign has no clean-up
/// steps, so it needs no runner::Cleanup.
class CampaignRunner {
public:
  CampaignRunner(Store& store, runner::ArmPool& pool);

  /// Runs the planned cells that are left, and then repeats those that moved. If it stops early, the journal
  /// says why.
  void finish();

  /// Runs one cell again, without changing any count. Throws Error if it cannot be run.
  Attempt replay(const TrialCell& cell);

private:
  /// It is thrown to stop the campaign until it is resumed.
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
