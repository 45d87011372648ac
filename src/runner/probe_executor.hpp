#pragma once

#include "runner/arm_pool.hpp"
#include "runner/progress.hpp"
#include "runner/reference_scorer.hpp"
#include "runner/request_logs.hpp"
#include "runner/timing_lock.hpp"

namespace assay::runner {

/// Carries out probes on a pool of arms, within the budget. Runs of checks and campaigns both use it.
class ProbeExecutor {
public:
  /// `spent` is what an earlier part of the run took of the budget. `progress`, if any, is told of each wave.
  ProbeExecutor(const Plan& plan, ArmPool& pool, Seconds spent, Progress* progress = nullptr);

  /// Whether the probe can begin without launching anything.
  bool needs_no_launch(const Probe& probe);

  /// Estimates how long the probe's arms would take to load.
  Seconds launch_time(const Probe& probe);

  /// Appends the bytes that were exchanged to `exchanges`. Throws Unanswered.
  Observation carry_out(const Probe& probe, std::vector<Exchange>& exchanges);

private:
  bool needs_no_engine(const Probe& probe) const;
  Observation send_all(const Probe& probe, std::vector<Exchange>& exchanges);
  Observation run_without_engine(const Probe& probe);
  std::vector<Reply> send(const Probe& probe, const Wave& wave, std::vector<Exchange>& exchanges);
  Instant deadline_for(const Probe& probe) const;
  void admit(const Probe& probe);
  void send_waves(const Probe& probe, const std::vector<std::string>& arms,
                  std::vector<std::vector<Reply>>& replies, Observation& observation,
                  std::vector<Exchange>& exchanges);
  Unanswered out_of_time() const;

  const Plan& m_plan;
  ArmPool& m_pool;
  Progress* m_progress;
  Instant m_deadline;
  TimingLock m_timing;
  ReferenceScorer m_scorer;
  RequestLogs m_logs;
  bool m_left_work = false; ///< A request was hung up on, and may still be running.
  /// Holds how long the last timed probe took, for each number of waves.
  std::map<std::size_t, Seconds> m_timed_probes;
  std::optional<Unanswered> m_overdue; ///< It is set if the deadline cut a reply that was already late.
};

} // namespace assay::runner
