#include "run.hpp"

#include "checks/api/review.hpp"
#include "checks/blocking.hpp"
#include "checks/schedule.hpp"
#include "engine.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

namespace assay::fake {

namespace {

/// Stands in for the runner and the store.
class Driver {
public:
  Driver(const Faults& faults, const Faults& base_faults) : m_faults(faults), m_base_faults(base_faults) {}

  Seconds clock() const { return m_clock; }
  int launches() const { return m_launches; }

  /// True if the job's probe needs no launch.
  bool is_ready_for(const checks::Job& job) const {
    const Probe& probe = job.context.pending();
    const auto is_loaded = [&](const std::string& arm) { return arm.empty() || m_loaded.contains(arm); };
    return m_index.contains(job.probe_key) || (!probe.timed && std::ranges::all_of(probe.arms(), is_loaded));
  }

  checks::Context::Answer answer(const std::string& key, const Probe& probe) {
    if (const auto known = m_index.find(key); known != m_index.end()) {
      return m_record[known->second].observation;
    }
    if (probe.waves.at(0).requests.at(0).action == Action::review) {
      return checks::review(probe, [&](const checks::ProbeVisitor& visit) {
        std::ranges::for_each(m_record,
                              [&](const Entry& entry) { visit(entry.key, entry.probe, entry.observation); });
      });
    }
    Observation observation = launch_for(probe);
    for (const Wave& wave : probe.waves) {
      const Faults& faults =
          wave.arm == "new" || wave.arm == "new.null" || wave.arm.empty() ? m_faults : m_base_faults;
      if (wave.arm.empty()) {
        observation.replies.push_back(answer_as_host(wave.requests.at(0), faults));
        continue;
      }
      if (faults[Fault::does_not_start]) {
        return Unanswered{Unanswered::Why::not_started, wave.arm, "it ended with exit status 1"};
      }
      if (faults[Fault::dies_on_first_request]) {
        return Unanswered{Unanswered::Why::not_working, wave.arm, "it crashed on its first request"};
      }
      Engine& engine = m_engines.try_emplace(wave.arm, faults, m_engines.size()).first->second;
      std::ranges::move(engine.answer(wave.requests, observation.took),
                        std::back_inserter(observation.replies));
    }
    m_clock += observation.took;
    m_index[key] = m_record.size();
    m_record.push_back({key, probe, observation});
    return observation;
  }

private:
  struct Entry {
    std::string key;
    Probe probe;
    Observation observation;
  };

  /// Returns an observation that holds the time to load the probe's arms.
  Observation launch_for(const Probe& probe) {
    const ModelSize& size = m_faults.size;
    if (probe.timed) {
      m_loaded.clear();
    }
    // The runner inspects an arm's files without launching it.
    if (probe.waves.at(0).requests.at(0).action == Action::inspect) {
      return {};
    }
    Seconds launching{};
    for (const std::string& arm : probe.arms()) {
      if (!arm.empty() && !m_loaded.contains(arm)) {
        if (!size.fits_twice) {
          m_loaded.clear();
        }
        m_loaded.insert(arm);
        ++m_launches;
        launching += size.load_time;
      }
    }
    return {
        .together = size.fits_twice || probe.arms().size() == 1, .launching = launching, .took = launching};
  }

  const Faults& m_faults;
  const Faults& m_base_faults;
  std::map<std::string, Engine> m_engines;
  std::set<std::string> m_loaded;
  int m_launches = 0;
  Seconds m_clock{};
  std::vector<Entry> m_record;
  std::map<std::string, std::size_t> m_index;
};

} // namespace

Simulation simulate(const Plan& plan, const Faults& faults, const Faults& base_faults) {
  Driver driver(faults, base_faults);
  Simulation result;
  const auto keep_if_done = [&](checks::Job& job) {
    if (job.task.done()) {
      std::ranges::move(job.task.result(), std::back_inserter(result.rows));
      return true;
    }
    return false;
  };
  for (auto& [stage, jobs] : checks::jobs_by_stage(plan, 0, checks::checks_of(plan.items.at(0)))) {
    std::ranges::for_each(jobs, &checks::Job::start);
    for (jobs.remove_if(keep_if_done); !jobs.empty(); jobs.remove_if(keep_if_done)) {
      checks::Job& job =
          checks::next_job(jobs, [&](const checks::Job& own) { return driver.is_ready_for(own); });
      job.answer(driver.answer(job.probe_key, job.context.pending()));
    }
  }
  result.time = driver.clock();
  result.launches = driver.launches();
  checks::mark_blocking(result.rows, plan, plan.items[0]);
  return result;
}

} // namespace assay::fake
