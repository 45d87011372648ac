// Generated walks reach states of real weights that the mirror lacks: sliding windows, recurrent state,
// experts and drafts.

#include "generate/walks.hpp"
#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"

namespace assay::checks {

namespace {

constexpr int k_walk_steps = 6;

/// A cold reply costs its whole prompt, so only the last few steps, which meet the most state, are judged.
constexpr int k_judged_steps = 3;

Task<Finding> walk_against_cold(Trial& trial, int longest) {
  const Arm& arm = trial.arm;
  Probe probe;
  std::vector<Request> requests;
  for (const WalkStep& step :
       random_walk(trial.random, trial.size, longest, trial.context.may_disrupt(arm.name))) {
    Request& request = requests.emplace_back(agreement_request(arm, arm.prompt(step.prompt)));
    request.cold = false;
    request.timing = step.timing;
    request.stream = request.stream || step.timing.hang_up_after_events;
    probe.waves.resize(probe.waves.size() + (step.together ? 0 : 1), {arm.name});
    probe.waves.back().requests.push_back(request);
  }
  const std::vector<Reply> replies = co_await trial.observe(probe);
  const Paths paths{"cold and alone", "after the other requests",
                    "State from a cache or a batch leaks into the reply."};
  int judged = 0;
  for (std::size_t i = replies.size(); i > 0 && judged < k_judged_steps; --i) {
    const Reply& reply = replies[i - 1];
    if (reply.outcome == Outcome::abandoned || reply.overflowed()) {
      continue;
    }
    Request request = requests[i - 1];
    request.timing = {};
    trial.forget_after(1);
    const Reply cold = co_await trial.answer_uncached(request);
    Trial::require_answer(reply);
    const Finding finding = co_await agree(trial, trace_of(request.input, cold, reply), paths);
    require(finding);
    judged += finding.status == Status::pass ? 1 : 0;
  }
  co_return judged == 0
      ? skipped("nothing_compared", "no reply of the walk could be compared")
      : passed(fmt::format("{} of a walk with prompts of up to {} words agree with cold ones",
                           count_of(judged, "step"), longest));
}

} // namespace

Cases walk_cases(const Arm& arm, const Context& context) {
  // Requests that go together share the context on some engines. The lengths of the walks differ.
  const int longest = std::min(longest_prompt(arm, context.depth()) / 2, room_in(arm) / (2 * k_walk_steps));
  Cases cases;
  for (int number = 1; number <= by_depth(context.depth(), 1, 3, 24); ++number) {
    cases.push_back({.name = fmt::format("walk {}", number),
                     .run = with(walk_against_cold, longest / (1 + (number - 1) % 3)),
                     .size = k_walk_steps,
                     .least_size = 1,
                     .is_costly = true});
  }
  return cases;
}

} // namespace assay::checks
