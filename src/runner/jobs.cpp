#include "runner/jobs.hpp"

#include "base/interrupt.hpp"
#include "checks/blocking.hpp"
#include "checks/schedule.hpp"
#include "protocol/check_ids.hpp"
#include "runner/budget_shares.hpp"
#include "runner/stored_review.hpp"

namespace assay::runner {

using checks::Stage;

Jobs::Jobs(Store& store, ArmPool& pool)
    : m_store(store), m_plan(store.header().plan), m_pool(pool),
      m_prober(m_plan, pool, store.time_spent(), &m_progress) {
  for (Judged& judged : store.verdicts()) {
    m_verdicts[{judged.item, judged.check}] = std::move(judged.rows);
  }
  for (const ArmSpec& arm : m_plan.arms) {
    if (!arm.recording.empty()) {
      m_recordings.emplace(arm.name, fs::path(m_plan.directory) / arm.recording);
    }
  }
  for (const Item& item : m_plan.items) {
    m_total += checks::checks_of(item).size();
  }
}

bool Jobs::is_done(const JobKey& key) const {
  const auto found = m_verdicts.find(key);
  return found != m_verdicts.end() && std::ranges::count(found->second, Status::error, &Row::status) == 0;
}

bool Jobs::is_done(std::size_t step) const {
  return std::ranges::all_of(checks::checks_of(m_plan.items[step]), [&](const checks::Check* check) {
    return is_done(JobKey{step, std::string(check->name())});
  });
}

Rows Jobs::rows_of(std::size_t step) const {
  Rows rows;
  for (auto job = m_verdicts.lower_bound({step}); job != m_verdicts.end() && job->first.item == step; ++job) {
    rows.insert(rows.end(), job->second.begin(), job->second.end());
  }
  checks::mark_blocking(rows, m_plan, m_plan.items[step]);
  return rows;
}

void Jobs::start_over(std::size_t step) {
  m_store.set_aside(step);
  m_verdicts.erase(m_verdicts.lower_bound({step}), m_verdicts.lower_bound({step + 1}));
}

/// A failure counts only if the engine stayed the same and had no other client, so those checks still run.
bool Jobs::is_dropped(const Job& job) const {
  return m_given_up && job.check.policy().stage != Stage::end && job.context.item().role() != Role::cleanup;
}

void Jobs::run(std::size_t step) {
  std::vector<const checks::Check*> open = checks::checks_of(m_plan.items[step]);
  std::erase_if(
      open, [&](const checks::Check* check) { return is_done(JobKey{step, std::string(check->name())}); });
  for (auto& [stage, jobs] : checks::jobs_by_stage(m_plan, step, open)) {
    if (is_dropped(jobs.front())) {
      continue;
    }
    if (stage == Stage::after_exit) {
      m_pool.unload_all();
    }
    run_together(jobs);
    if (stage == Stage::start && !is_done(JobKey{step, check_id::k_start})) {
      return;
    }
  }
}

/// Returns the job whose next probe saves the most launches.
Jobs::Job& Jobs::next_of(std::list<Job>& jobs) {
  // Arms that fit together are launched again only after a crash, which is no reason to put off likely
  // failures.
  const bool keeps_order = m_plan.fail_fast && m_pool.fit_together(jobs.front().context.item().arms());
  return checks::next_job(jobs, [&](const Job& job) { return !keeps_order && needs_no_launch(job); });
}

bool Jobs::needs_no_launch(const Job& job) {
  const Probe& probe = job.context.pending();
  return is_review(probe) || recording_for(probe) != nullptr || m_prober.needs_no_launch(probe);
}

void Jobs::run_together(std::list<Job>& jobs) {
  std::optional<BudgetShares> shares(m_plan.budget);
  const auto launch_time = [&](Job& job) {
    return needs_no_launch(job) ? std::nullopt : std::optional(m_prober.launch_time(job.context.pending()));
  };
  std::ranges::for_each(jobs, &Job::start);
  std::ranges::for_each(jobs, [&](Job& job) { replay(job); });
  while (true) {
    jobs.remove_if([&](Job& job) { return store_if_done(job); });
    if (jobs.empty() || is_dropped(jobs.front())) {
      return;
    }
    throw_if_interrupted();
    Job& next = shares ? shares->next(jobs, launch_time) : next_of(jobs);
    const bool shared = next.context.pending().shared;
    serve(next);
    for (Job& job : jobs) {
      if (shared || &job == &next) {
        replay(job);
      }
    }
  }
}

void Jobs::replay(Job& job) {
  while (!job.task.done()) {
    auto observation = m_store.observation(job.probe_key);
    if (!observation) {
      return;
    }
    job.answer(std::move(*observation));
  }
}

const Recording* Jobs::recording_for(const Probe& probe) const {
  const auto found = m_recordings.find(std::string(without_twin_suffix(probe.waves.at(0).arm)));
  return found == m_recordings.end() ? nullptr : &found->second;
}

/// An observation reaches its check through the store, so a live run and a resumed one judge the same data.
void Jobs::serve(Job& job) {
  m_progress.show(std::min(m_verdicts.size(), m_total - 1), m_total, job.key.check, job.context.activity);
  const Probe& probe = job.context.pending();
  std::vector<Exchange> exchanges;
  const Instant start = Clock::now();
  try {
    const Recording* recording = recording_for(probe);
    const Observation observation = recording != nullptr ? recording->answer(job)
                                    : is_review(probe)   ? review_stored(probe, m_store)
                                                         : m_prober.carry_out(probe, exchanges);
    m_store.put_probe(job.probe_key, probe, observation, exchanges);
    if (probe.waves[0].requests[0].action == Action::describe &&
        !probe.waves[0].arm.ends_with(k_twin_suffix) && observation.replies[0].inspection.facts) {
      m_store.put_arm(probe.waves[0].arm, *observation.replies[0].inspection.facts);
    }
  } catch (const Unanswered& unanswered) {
    // No verdict rests on a probe that the budget cut, but its time was spent and its bytes are evidence.
    if (!exchanges.empty() &&
        (unanswered.why == Unanswered::Why::budget || unanswered.why == Unanswered::Why::overdue)) {
      m_store.put_probe(fmt::format("cut/{}/{}", m_store.time_spent().count(), job.probe_key), probe,
                        {.took = Clock::now() - start}, exchanges);
    }
    job.answer(unanswered);
  }
}

bool Jobs::fails_the_run(const Judged& judged) const {
  Rows rows = judged.rows;
  checks::mark_blocking(rows, m_plan, m_plan.items[judged.item]);
  return std::ranges::any_of(rows, [&](const Row& row) {
    const auto waives = [&](const KnownIssue& issue) { return checks::may_waive(issue, row); };
    return checks::fails_the_run(row) && std::ranges::none_of(m_plan.known_issues, waives);
  });
}

bool Jobs::store_if_done(Job& job) {
  if (!job.task.done()) {
    return false;
  }
  const Judged judged{job.key.item, job.key.check, job.check.judge_version(), job.task.result(), job.gaps};
  m_store.put_verdicts(judged);
  m_verdicts[job.key] = judged.rows;
  m_given_up = m_given_up || (m_plan.fail_fast && fails_the_run(judged));
  return true;
}

} // namespace assay::runner
