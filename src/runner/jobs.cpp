#include "runner/jobs.hpp"

#include "checks/blocking.hpp"
#include "util/hash.hpp"
#include "util/interrupt.hpp"

namespace assay::runner {

using checks::Stage;

/// One check of one step, under way.
class Jobs::Job {
public:
  Job(const Plan& plan, std::size_t item, const checks::Check& its_check)
      : key{item, std::string(its_check.name())}, check(its_check),
        context(plan, plan.items[item], check.name()), task(checks::run_check(check, context)) {}

  void start() {
    task.start();
    name_pending();
  }

  void answer(checks::Context::Answer answer) {
    context.answer(std::move(answer));
    name_pending();
  }

  JobKey key;
  const checks::Check& check;
  checks::Context context;
  Task<Rows> task;
  std::string probe_key; ///< Of the probe that it awaits.

private:
  /// A key stands for what is asked, and for how often this job has asked it, so it is the same on resuming.
  void name_pending() {
    const std::string hash = sha256(to_json(context.pending()).dump()).substr(0, 16);
    probe_key = context.pending().shared
                    ? "shared/" + hash
                    : fmt::format("{}/{}/{}/{}", key.item, key.check, hash, m_asked[hash]++);
  }

  std::map<std::string, int> m_asked;
};

Jobs::Jobs(Store& store, Fleet& fleet)
    : m_store(store), m_plan(store.header().plan), m_fleet(fleet),
      m_prober(m_plan, fleet, store.time_spent()), m_verdicts(store.verdicts()) {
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
  checks::mark_blocking(rows, m_plan.items[step]);
  return rows;
}

void Jobs::start_over(std::size_t step) {
  m_store.set_aside(step);
  m_verdicts.erase(m_verdicts.lower_bound({step}), m_verdicts.lower_bound({step + 1}));
}

void Jobs::run(std::size_t step) {
  std::map<Stage, std::list<Job>> stages;
  for (const checks::Check* check : checks::checks_of(m_plan.items[step])) {
    if (!is_done(JobKey{step, std::string(check->name())})) {
      // With no budget to guard, checks mingle, so that one launch serves them all.
      const bool mingles = !m_plan.budget && (check->stage == Stage::parity || check->stage == Stage::speed);
      stages[mingles ? Stage::behaviour : check->stage].emplace_back(m_plan, step, *check);
    }
  }
  for (auto& [stage, jobs] : stages) {
    if (stage == Stage::after_exit) {
      m_fleet.unload_all();
    }
    run_together(jobs);
    if (stage == Stage::start && !is_done(JobKey{step, "identity.start"})) {
      return;
    }
  }
}

void Jobs::run_together(std::list<Job>& jobs) {
  std::ranges::for_each(jobs, &Job::start);
  std::ranges::for_each(jobs, [&](Job& job) { replay(job); });
  while (true) {
    jobs.remove_if([&](Job& job) { return retire(job); });
    if (jobs.empty()) {
      return;
    }
    throw_if_interrupted();
    const auto at_hand =
        std::ranges::find_if(jobs, [&](Job& job) { return m_prober.is_at_hand(job.context.pending()); });
    const auto untimed = std::ranges::find_if(jobs, [](Job& job) { return !job.context.pending().timed; });
    Job& next = at_hand != jobs.end() ? *at_hand : (untimed != jobs.end() ? *untimed : jobs.front());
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

/// An observation reaches its check through the store, so a live run and a resumed one judge the same data.
void Jobs::serve(Job& job) {
  m_progress.show(std::min(m_verdicts.size(), m_total - 1), m_total, job.key.check, job.context.activity);
  const Probe& probe = job.context.pending();
  std::vector<Exchange> exchanges;
  try {
    const Observation observation = m_prober.carry_out(probe, exchanges);
    m_store.put_probe(job.probe_key, probe, observation, exchanges);
    if (probe.waves[0].requests[0].action == Action::describe && observation.replies[0].facts) {
      m_store.put_arm(probe.waves[0].arm, *observation.replies[0].facts);
    }
  } catch (const Unanswered& unanswered) {
    job.answer(unanswered);
  }
}

bool Jobs::retire(Job& job) {
  if (!job.task.done()) {
    return false;
  }
  m_verdicts[job.key] = job.task.result();
  m_store.put_verdicts(job.key, job.check.judge_version, m_verdicts[job.key]);
  return true;
}

} // namespace assay::runner
