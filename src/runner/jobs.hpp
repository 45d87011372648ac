#pragma once

#include "checks/job.hpp"
#include "runner/probe_executor.hpp"
#include "runner/progress.hpp"
#include "runner/recording.hpp"

#include <list>

namespace assay::runner {

/// Runs the checks of one step after another, serving their probes in the order that saves most launches.
class Jobs {
public:
  Jobs(Store& store, ArmPool& pool);

  /// True if every check of the step has a verdict that resuming would not ask for again.
  bool is_done(std::size_t step) const;

  /// Returns the rows that the step has so far, marked as blocking or not.
  Rows rows_of(std::size_t step) const;

  /// Runs those of its checks that are not done, answering from the store every probe that it already holds.
  /// It stops early if an arm will not start. Throws Interrupted.
  void run(std::size_t step);

  /// True if `--fail-fast` has stopped the checks.
  bool has_given_up() const { return m_given_up; }

  /// Forgets the step's verdicts, so that its probes are asked again. The store keeps what they observed.
  void start_over(std::size_t step);

private:
  using Job = checks::Job;

  bool is_done(const JobKey& key) const;
  bool is_dropped(const Job& job) const;
  Job& next_of(std::list<Job>& jobs);
  bool needs_no_launch(const Job& job);
  void run_together(std::list<Job>& jobs);
  void replay(Job& job);
  const Recording* recording_for(const Probe& probe) const;
  void serve(Job& job);
  bool fails_the_run(const Judged& judged) const;
  bool store_if_done(Job& job);

  Store& m_store;
  const Plan& m_plan;
  ArmPool& m_pool;
  Progress m_progress;
  ProbeExecutor m_prober;
  std::map<JobKey, Rows> m_verdicts;
  std::map<std::string, Recording> m_recordings; ///< By arm.
  std::size_t m_total = 0;
  bool m_given_up = false;
};

} // namespace assay::runner
