// A request for one token drafts nothing. So each token that speculation gave is put to the model on its own,
// which works whether or not the engine can switch speculation off.

#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "checks/common/prose.hpp"
#include "checks/common/shift.hpp"
#include "checks/groups.hpp"

namespace assay::checks {

namespace {

constexpr int k_tokens = 24;

/// Noise changes the top token across gaps of up to about 0.3 nats.
constexpr double k_widest_harmless_gap = 0.7;

Task<Finding> on_agrees_with_off(Trial& trial, int lead_tokens) {
  // Any drafter foresees a passage that repeats, and then fails where it is cut short.
  const std::string passage = prose(trial.random, 30);
  const std::string lead = lead_tokens > 0 ? prose(trial.random, lead_tokens) + "\n" : "";
  const Request request = traced_request(
      {fmt::format("{0}{1}\n{1}\n{2}", lead, passage, passage.substr(0, passage.find(' ', 70)))}, k_tokens,
      0);
  const Reply drafted = co_await trial.answer(request);
  if (drafted.accepted_drafts.value_or(0) == 0) {
    co_return skipped("no_drafts", "no draft was accepted, or the engine does not count them");
  }
  Request single = traced_request(request.input, 1, trial.arm.raw.first_top_logprobs);
  single.cold = false;
  int verified = 0;
  for (std::size_t i = 0; i < drafted.pieces.size(); single.input.prompt += drafted.pieces[i++].text) {
    trial.forget_after(1);
    const Reply plain = co_await trial.answer(single);
    if (!drafted.prompt_tokens || plain.prompt_tokens != *drafted.prompt_tokens + static_cast<int>(i)) {
      continue;
    }
    const Token token{.text = drafted.pieces[i].text};
    const auto gap = plain.steps.empty() ? std::nullopt : gap_to(plain.steps[0], token);
    if (!token.text.starts_with(plain.text) && gap.value_or(1) > k_widest_harmless_gap) {
      co_return failed(
          "disagrees", fmt::format("{} as token {}, as with no draft", in_quotes(plain.text), i + 1),
          in_quotes(token.text) + (gap ? fmt::format(", which is {:.1f} nats less likely", *gap) : ""),
          "Drafts are accepted unverified, or rejected ones are left in the cache.",
          gap ? Doubt::noise : Doubt::wording);
    }
    ++verified;
  }
  if (verified == 0) {
    co_return skipped("not_observable", "the reply's tokens could not be asked for one by one");
  }
  co_return passed(fmt::format("{} agree with plain decoding; {} accepted", count_of(verified, "token"),
                               count_of(*drafted.accepted_drafts, "draft")),
                   Json::object({{"accepted_drafts", drafted.accepted_drafts}}));
}

Cases speculation_cases(const Arm& arm, const Context& context) {
  Cases cases;
  if (arm.raw.works) {
    cases.push_back({"", with(on_agrees_with_off, 0)});
  }
  if (arm.raw.works && can_pass_window(arm, context.depth())) {
    cases.push_back({"past the window", with(on_agrees_with_off, *arm.facts.window - 32)});
  }
  return cases;
}

} // namespace

Checks speculation_checks() {
  return {case_check("speculation.agreement",
                     "With drafts really accepted, is each token the one that plain decoding gives?",
                     speculation_cases)};
}

} // namespace assay::checks
