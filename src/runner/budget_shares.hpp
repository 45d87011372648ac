#pragma once

#include "checks/job.hpp"

#include <list>
#include <set>

namespace assay::runner {

/// Shares a budget among the checks of a step, so that each is shortened and none is left out.
///
/// Every group gets a turn before any gets a second. After that the next turn goes to the check that has used
/// least of its share. Parity and speed have large shares, since no comparison passes without them.
class BudgetShares {
public:
  using Job = checks::Job;
  /// Returns the time to load the arms of a job's next probe, or nothing if it can be sent at once.
  using LaunchTime = std::function<std::optional<Seconds>(Job&)>;

  explicit BudgetShares(Seconds budget) : m_typical_turn(budget / 100) {}

  /// Returns the job that runs next. `jobs` holds the unfinished ones in order of priority.
  Job& next(std::list<Job>& jobs, const LaunchTime& launch_time);

private:
  Seconds m_typical_turn;
  std::optional<JobKey> m_current;
  int m_turn = 0;         ///< How many turns that job had ended when it was chosen.
  std::size_t m_gaps = 0; ///< How many of its probes had gone unanswered by then.
  std::set<std::string, std::less<>> m_groups_served;
};

} // namespace assay::runner
