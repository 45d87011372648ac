// Looks for faults that appear only after a server has run for a while. A cache grows with new prompts and
// stops when they repeat; a leak grows with both.

#include "base/units.hpp"
#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

/// Slower growth cannot be told from an allocator's own in a short run. It is 25 GiB over 100,000 requests.
constexpr double k_least_leak = 256 * 1024;

/// The first window lets caches and heaps warm up, and the others give two slopes.
constexpr int k_windows = 4;
constexpr int k_cycle = 3;

struct Growth {
  double per_request = 0; ///< Bytes: the lesser of the later slopes.
  double total = 0;
};

/// Each window's lowest reading is used, since garbage collection makes memory rise and fall.
Task<Growth> growth_under(Trial& trial, bool repeat) {
  std::vector<Request> cycle;
  std::vector<double> floors;
  for (int window = 0; window < k_windows; ++window) {
    std::vector<Request> requests;
    for (int i = 0; i < trial.size; ++i) {
      if (!repeat || cycle.size() < k_cycle) {
        const std::string text = prose(trial.random, 12);
        cycle.push_back(trial.arm.facts.generates
                            ? Request{.input = trial.arm.prompt(text), .max_tokens = 2, .stream = i % 2 == 1}
                            : Request{.action = Action::embed, .texts = {text}});
      }
      requests.push_back(repeat ? cycle[i % cycle.size()] : cycle.back());
      requests.push_back({.action = Action::memory});
    }
    trial.forget();
    Probe probe = Probe::in_turn(trial.arm.name, requests);
    probe.disruptive = true;
    std::vector<double> readings;
    for (const Reply& reply : co_await trial.observe(probe)) {
      Trial::require_answer(reply);
      if (reply.inspection.memory_bytes) {
        readings.push_back(static_cast<double>(*reply.inspection.memory_bytes));
      }
    }
    floors.push_back(std::ranges::min(readings));
  }
  co_return Growth{std::min(floors[2] - floors[1], floors[3] - floors[2]) / trial.size,
                   floors.back() - floors.front()};
}

std::string rate(const Growth& growth) {
  return fmt::format("{:.2f} MiB a request", std::max(0.0, growth.per_request) / (1024 * 1024));
}

Task<Finding> soak(Trial& trial) {
  const Growth fresh = co_await growth_under(trial, false);
  Json data = Json::object({{"bytes_per_new_request", fresh.per_request}, {"floor", k_least_leak}});
  const std::string extent = count_of(static_cast<std::size_t>(k_windows) * trial.size, "request");
  if (fresh.per_request < k_least_leak) {
    co_return passed(fmt::format("{} over {}; a leak under 0.25 cannot be seen", rate(fresh), extent), data);
  }
  const Growth repeated = co_await growth_under(trial, true);
  data.set("bytes_per_repeated_request", repeated.per_request);
  const auto declared = trial.arm.facts.cache_bytes;
  Finding finding =
      passed(fmt::format("a cache is filling: {} for new prompts, and none for repeated ones", rate(fresh)));
  if (repeated.per_request >= k_least_leak) {
    finding = failed("leak", "memory to level off", rate(repeated) + ", even for repeated prompts",
                     "Something is allocated for each request and never freed.", Confirmation::majority);
  } else if (declared &&
             fresh.total > static_cast<double>(*declared) + (k_windows * trial.size * k_least_leak)) {
    finding = failed("leak", "memory to stay within the cache's " + format_bytes(*declared),
                     rate(fresh) + " for new prompts",
                     "The cache ignores its limit, or something is kept for each new prompt.",
                     Confirmation::majority);
  }
  finding.data = data;
  co_return finding;
}

/// Degradation that affects every path alike is missed by the checks that compare two paths.
Task<Finding> drift(Trial& trial) {
  const Arm& arm = trial.arm;
  const Reply late = co_await trial.answer_uncached(arm.first_request);
  const Paths paths{"at the run's start", "at its end", "State that outlives requests goes bad."};
  co_return co_await agree(trial, trace_of(arm.first_request.input, arm.first_reply, late), paths);
}

} // namespace

Cases leak_cases(const Arm& arm, const Context& context) {
  return only_if(arm.facts.launched,
                 {{.run = soak, .size = by_depth(context.depth(), 6, 15, 150), .is_costly = true}});
}

Cases drift_cases(const Arm& arm, const Context& /*context*/) {
  return only_if(arm.mode(arm.first_request.input).top_logprobs > 1, {{.run = drift, .is_costly = true}});
}

} // namespace assay::checks
