// A request for one token drafts nothing. So each token that speculation gave is put to the model on its own,
// which works whether or not the engine can switch speculation off.

#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "generate/prose.hpp"
#include "oracle/divergence.hpp"

namespace assay::checks {

namespace {

constexpr int k_tokens = 24;

Task<Finding> on_agrees_with_off(Trial& trial, int lead_tokens) {
  // Any drafter foresees a passage that repeats, and then fails where it is cut short.
  const std::string passage = prose(trial.random, 30);
  const std::string lead = lead_tokens > 0 ? prose(trial.random, lead_tokens) + "\n" : "";
  const Request request = traced_request(
      {fmt::format("{0}{1}\n{1}\n{2}", lead, passage, passage.substr(0, passage.find(' ', 70)))}, k_tokens,
      0);
  const Reply drafted = co_await trial.answer(request);
  if (drafted.usage.accepted_drafts.value_or(0) == 0) {
    co_return unproven("no_drafts", "no draft was accepted, or the engine does not count them");
  }
  const Request tokenize{.action = Action::tokenize, .input = request.input};
  Request single{.top_logprobs = trial.arm.raw.first_top_logprobs};
  single.ids = (co_await trial.answer(tokenize)).ids;
  int verified = 0;
  for (const int id : drafted.ids) {
    trial.forget_after(1);
    const Reply plain = co_await trial.answer(single);
    single.ids.push_back(id);
    // An engine gives no id for a token that ends inside a character, so nothing after one can be placed.
    if (plain.ids.empty() || !is_ascii(plain.text) || plain.text.empty()) {
      break;
    }
    const Step step = plain.steps.empty() ? Step() : plain.steps[0];
    const auto gap = gap_to(step, {.id = id});
    if (plain.ids[0] != id && !is_near_top(step, {.id = id})) {
      co_return failed("disagrees",
                       fmt::format("id {} ({}) as token {}, as with no draft", plain.ids[0],
                                   in_quotes(plain.text), verified + 1),
                       fmt::format("id {}, at least {:.1f} nats less likely", id, gap.value_or(0)),
                       "Drafts are accepted unverified, or rejected ones are left in the cache.",
                       gap ? Confirmation::majority : Confirmation::unanimous);
    }
    ++verified;
  }
  if (verified == 0) {
    co_return skipped("not_observable", "the reply's tokens could not be asked for one by one");
  }
  co_return passed(
      fmt::format("plain decoding agrees on {}, with {} accepted", count_of(verified, "token"),
                  count_of(*drafted.usage.accepted_drafts, "draft")),
      Json::object({{"accepted_drafts", drafted.usage.accepted_drafts}, {"verified_tokens", verified}}));
}

} // namespace

Cases speculation_cases(const Arm& arm, const Context& context) {
  Cases cases;
  if (arm.token_ids) {
    cases.push_back({"", with(on_agrees_with_off, 0)});
  }
  if (arm.token_ids && can_pass_window(arm, context.depth())) {
    cases.push_back({"past the window", with(on_agrees_with_off, *arm.facts.window - 32)});
  }
  return cases;
}

} // namespace assay::checks
