#include "checks/job.hpp"

#include "base/hash.hpp"

namespace assay::checks {
namespace {

std::string stem_of(const JobKey& job, const Probe& probe) {
  const std::string hash = sha256(to_json(probe).dump()).substr(0, 16);
  return probe.shared ? "shared/" + hash : fmt::format("{}/{}/{}/", job.item, job.check, hash);
}

} // namespace

Job::Job(const Plan& plan, std::size_t step, const Check& its_check)
    : key{step, std::string(its_check.name())}, check(its_check),
      context(plan, plan.items.at(step), check.name()), task(run_check(check, context)) {}

void Job::start() {
  task.start();
  name_pending();
}

void Job::answer(Context::Answer answer) {
  if (const auto* unanswered = std::get_if<Unanswered>(&answer)) {
    gaps.push_back({turn, *unanswered});
  }
  ++turn;
  context.answer(std::move(answer));
  name_pending();
}

std::string Job::first_key_of(const Probe& probe) const {
  return stem_of(key, probe) + (probe.shared ? "" : "0");
}

void Job::name_pending() {
  probe_key = stem_of(key, context.pending());
  probe_key += context.pending().shared ? "" : std::to_string(m_asked[probe_key]++);
}

std::optional<Rows> rejudge(const Plan& plan, const Judged& judged, const Lookup& lookup,
                            const std::function<void(const Json&)>& on_chart) {
  const Check* check = check_named(judged.check);
  if (check == nullptr || judged.item >= plan.items.size()) {
    return std::nullopt;
  }
  try {
    Job job(plan, judged.item, *check);
    job.context.on_chart = on_chart;
    for (job.start(); !job.task.done();) {
      const Probe& probe = job.context.pending();
      if (const auto gap = std::ranges::find(judged.gaps, job.turn, &Gap::turn); gap != judged.gaps.end()) {
        job.answer(gap->unanswered);
        continue;
      }
      std::size_t requests = 0;
      std::ranges::for_each(probe.waves, [&](const Wave& wave) { requests += wave.requests.size(); });
      auto observation = lookup(job.probe_key, probe);
      if (!observation || observation->replies.size() != requests) {
        return std::nullopt;
      }
      job.answer(std::move(*observation));
    }
    return job.task.result();
  } catch (const std::logic_error&) {
    // A record that was edited need not have the shape that a runner gives.
    return std::nullopt;
  }
}

} // namespace assay::checks
