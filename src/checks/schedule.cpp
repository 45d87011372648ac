#include "checks/schedule.hpp"

namespace assay::checks {

std::map<Stage, std::list<Job>> jobs_by_stage(const Plan& plan, std::size_t step,
                                              const std::vector<const Check*>& checks) {
  std::map<Stage, std::list<Job>> stages;
  for (const Check* check : checks) {
    // Checks are interleaved, so that one launch serves them all.
    const bool interleaves =
        has(std::array{Stage::search, Stage::parity, Stage::speed}, check->policy().stage);
    stages[interleaves ? Stage::behaviour : check->policy().stage].emplace_back(plan, step, *check);
  }
  for (auto& [stage, jobs] : stages) {
    jobs.sort(
        [](const Job& a, const Job& b) { return a.check.policy().priority < b.check.policy().priority; });
  }
  return stages;
}

Job& next_job(std::list<Job>& jobs, const std::function<bool(const Job&)>& needs_no_launch) {
  if (const auto ready = std::ranges::find_if(jobs, needs_no_launch); ready != jobs.end()) {
    return *ready;
  }
  return *std::ranges::min_element(
      jobs, {}, [](const Job& job) { return std::pair(job.context.pending().timed, job.context.gives_way); });
}

} // namespace assay::checks
