#pragma once

// Decides the order in which the checks of a step are served, so that few launches are needed.

#include "checks/job.hpp"

#include <list>
#include <map>

namespace assay::checks {

/// Makes a job of each check. Those that take turns share a stage, and are sorted by priority.
std::map<Stage, std::list<Job>> jobs_by_stage(const Plan& plan, std::size_t step,
                                              const std::vector<const Check*>& checks);

/// Returns the job to serve next: the first that needs no launch, else the first that is neither timed nor
/// gives way. Timed ones go last. There must be at least one job.
Job& next_job(std::list<Job>& jobs, const std::function<bool(const Job&)>& needs_no_launch);

} // namespace assay::checks
