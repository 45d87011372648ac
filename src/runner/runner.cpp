#include "runner/runner.hpp"

#include "checks/check.hpp"
#include "host/machine.hpp"
#include "runner/prober.hpp"
#include "runner/progress.hpp"
#include "util/hash.hpp"
#include "util/interrupt.hpp"

#include <fmt/format.h>

#include <list>

namespace assay::runner {

namespace {

using checks::Stage;

/// One check of one item, under way.
class Job {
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

class Runner {
public:
  Runner(Store& store, Fleet& fleet)
      : m_store(store), m_plan(store.header().plan), m_prober(m_plan, fleet, store.time_spent()) {}

  void run() {
    const auto judged = m_store.verdicts();
    std::map<Stage, std::list<Job>> stages;
    for (std::size_t item = 0; item < m_plan.items.size(); ++item) {
      for (const checks::Check* check : checks::checks_of(m_plan.items[item])) {
        ++m_total;
        const auto found = judged.find({item, std::string(check->name())});
        if (found != judged.end() && !has_error(found->second)) {
          ++m_done;
          continue;
        }
        // With no budget to guard, checks mingle, so that one launch serves them all.
        const Stage stage = m_plan.budget || check->stage == Stage::start ? check->stage : Stage::behaviour;
        stages[stage].emplace_back(m_plan, item, *check);
      }
    }
    for (auto& [stage, jobs] : stages) {
      run_together(jobs);
      if (stage == Stage::start && m_erred) {
        return;
      }
    }
    if (!m_erred) {
      m_store.mark_complete();
    }
  }

private:
  static bool has_error(const Rows& rows) {
    return std::ranges::count(rows, Status::error, &Row::status) > 0;
  }

  void run_together(std::list<Job>& jobs) {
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

  void replay(Job& job) {
    while (!job.task.done()) {
      auto observation = m_store.observation(job.probe_key);
      if (!observation) {
        return;
      }
      job.answer(std::move(*observation));
    }
  }

  /// An observation reaches its check through the store, so a live run and a resumed one judge the same data.
  void serve(Job& job) {
    m_progress.show(m_done, m_total, job.key.check, job.context.activity);
    const Probe& probe = job.context.pending();
    std::vector<Exchange> exchanges;
    try {
      const Observation observation = m_prober.carry_out(probe, exchanges);
      m_store.put_probe(job.probe_key, probe, observation, exchanges);
      if (!observation.replies.empty() && observation.replies[0].facts) {
        m_store.put_arm(probe.waves[0].arm, *observation.replies[0].facts);
      }
    } catch (const Unanswered& unanswered) {
      job.answer(unanswered);
    }
  }

  bool retire(Job& job) {
    if (!job.task.done()) {
      return false;
    }
    const Rows rows = job.task.result();
    m_store.put_verdicts(job.key, job.check.judge_version, rows);
    m_erred = m_erred || has_error(rows);
    ++m_done;
    return true;
  }

  Store& m_store;
  const Plan& m_plan;
  Prober m_prober;
  Progress m_progress;
  std::size_t m_done = 0;
  std::size_t m_total = 0;
  bool m_erred = false;
};

} // namespace

void run(Store& store, Fleet& fleet) {
  const host::StayAwake awake;
  fleet.log_to(store.folder() / "logs");
  Runner(store, fleet).run();
}

} // namespace assay::runner
