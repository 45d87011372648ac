#include "runner/budget_shares.hpp"

namespace assay::runner {

namespace {

double weight_of(const checks::Check& check) {
  constexpr double parity = 15;
  constexpr double speed = 40;
  const checks::Stage stage = check.policy().stage;
  if (stage == checks::Stage::speed) {
    return speed;
  }
  return stage == checks::Stage::parity || stage == checks::Stage::search ? parity : 1;
}

} // namespace

BudgetShares::Job& BudgetShares::next(std::list<Job>& jobs, const LaunchTime& launch_time) {
  const auto current = m_current ? std::ranges::find(jobs, *m_current, &Job::key) : jobs.end();
  if (current != jobs.end() && current->context.turns() == m_turn && !launch_time(*current)) {
    return *current;
  }
  // A turn serves its group only if its probes were all carried out. A check that has ended may not have
  // applied.
  if (current != jobs.end() && current->context.turns() > m_turn && current->gaps.size() == m_gaps) {
    m_groups_served.emplace(group_of(current->key.check));
  }
  Job& chosen = *std::ranges::min_element(jobs, {}, [&](Job& job) {
    const Seconds cost = job.context.time_used() + launch_time(job).value_or(Seconds()) + m_typical_turn;
    const bool is_served = m_groups_served.contains(group_of(job.key.check));
    // Among first turns the cheap ones go first, since timing can take all that is left.
    const double order =
        is_served ? cost.count() / weight_of(job.check) : cost.count() * weight_of(job.check);
    return std::tuple(job.context.can_wait, is_served, order);
  });
  m_current = chosen.key;
  m_turn = chosen.context.turns();
  m_gaps = chosen.gaps.size();
  return chosen;
}

} // namespace assay::runner
