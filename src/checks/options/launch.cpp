// Compares what the launch flags and the model file asked for with what the server does.

#include "checks/common/endpoint.hpp"
#include "oracle/path_independence.hpp"

namespace assay::checks {

namespace {

/// Engines round a context up to their cache's block.
constexpr int k_context_rounding = 256;

Finding not_honoured(const std::string& what, int asked, int seen) {
  return failed("not_honoured", fmt::format("{} of {}, as asked", what, asked), std::to_string(seen),
                "The setting is ignored, capped, or overridden by another.");
}

Task<Finding> context_size(Trial& trial) {
  const Facts& facts = trial.arm.facts;
  if (!facts.asked_context || !facts.context) {
    co_return skipped("not_observable", "no context size was asked for, or the engine does not give its own");
  }
  // What was asked for may be each slot's or shared among them, and the model's own length caps it.
  for (const int slots : {1, facts.slots.value_or(1)}) {
    const int share = std::min(*facts.asked_context / std::max(slots, 1),
                               facts.trained_context.value_or(*facts.asked_context));
    if (*facts.context >= share && *facts.context < share + k_context_rounding) {
      co_return passed(fmt::format("a context of {} tokens", *facts.context));
    }
  }
  co_return not_honoured("a context", *facts.asked_context, *facts.context);
}

Task<Finding> slot_count(Trial& trial) {
  const Facts& facts = trial.arm.facts;
  if (!facts.asked_slots || !facts.slots) {
    co_return skipped("not_observable",
                      "no number of slots was asked for, or the engine does not give its own");
  }
  if (facts.slots == facts.asked_slots) {
    co_return passed(count_of(*facts.slots, "slot"));
  }
  co_return not_honoured("a slot count", *facts.asked_slots, *facts.slots);
}

/// A request that leaves sampling to the server must get what one that spells the settings out gets.
Task<Finding> sampling_defaults(Trial& trial) {
  const Json& asked = trial.arm.facts.asked_sampling;
  if (asked.members().empty()) {
    co_return skipped("not_applicable", "no sampling defaults were asked for");
  }
  Request left = endpoints_of(trial.arm).at(0).story(trial.random, 16);
  left.bare = true;
  left.options.set("seed", 1 + trial.random.below(100'000));
  Request spelt = left;
  spelt.options.update(asked);
  const std::vector script{left, left, spelt};
  const std::vector<Reply> replies = co_await trial.answers(script);
  require(oracle::same_text(replies[2], replies[1],
                            {"with " + printable(asked.dump()), "by default",
                             "The server's defaults ignore the flag or the model file.", "not_honoured"}));
  co_return passed("requests default to " + printable(asked.dump()));
}

} // namespace

Cases launch_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  if (arm.facts.asked_context) {
    cases.push_back({"context", context_size});
  }
  if (arm.facts.asked_slots) {
    cases.push_back({"slots", slot_count});
  }
  if (!arm.facts.asked_sampling.members().empty()) {
    cases.push_back({"sampling", sampling_defaults});
  }
  return cases;
}

} // namespace assay::checks
