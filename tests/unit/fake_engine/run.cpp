#include "run.hpp"

#include "checks/api/review.hpp"
#include "checks/blocking.hpp"
#include "checks/job.hpp"
#include "engine.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace assay::fake {

namespace {

/// Stands in for the runner and the store.
class Driver {
public:
  Driver(const Faults& faults, const Faults& base_faults) : m_faults(faults), m_base_faults(base_faults) {}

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
    Observation observation;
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

  const Faults& m_faults;
  const Faults& m_base_faults;
  std::map<std::string, Engine> m_engines;
  std::vector<Entry> m_record;
  std::map<std::string, std::size_t> m_index;
};

} // namespace

Rows run(const Plan& plan, const Faults& faults, const Faults& base_faults) {
  std::vector<const checks::Check*> chosen = checks::checks_of(plan.items.at(0));
  std::ranges::sort(chosen, {},
                    [](const checks::Check* check) { return std::pair(check->policy().stage, check); });
  Driver driver(faults, base_faults);
  Rows rows;
  for (const checks::Check* check : chosen) {
    checks::Job job(plan, 0, *check);
    for (job.start(); !job.task.done();) {
      job.answer(driver.answer(job.probe_key, job.context.pending()));
    }
    std::ranges::move(job.task.result(), std::back_inserter(rows));
  }
  checks::mark_blocking(rows, plan, plan.items[0]);
  return rows;
}

} // namespace assay::fake
