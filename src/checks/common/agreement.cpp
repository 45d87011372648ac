#include "checks/common/agreement.hpp"

#include "checks/common/chart_data.hpp"
#include "checks/common/controls.hpp"
#include "generate/prose.hpp"
#include "oracle/spelling.hpp"

namespace assay::checks {

namespace {

constexpr int k_reply_tokens = 8;

constexpr int k_noise_prompts = 4;
constexpr int k_noise_prompt_tokens = 80;

/// Returns the end of `text` that makes so many tokens, with any that the tokenizer adds.
Task<std::string> last_tokens_of(Trial& trial, std::string text, int tokens) {
  const int added = co_await trial.count_tokens("a") - 1;
  Request request{.action = Action::tokenize, .input = {std::move(text)}};
  std::vector<int> ids = (co_await trial.answer(request)).ids;
  ids.erase(ids.begin(), ids.end() - std::clamp<std::ptrdiff_t>(tokens - added, 0, std::ssize(ids)));
  request = {.action = Action::detokenize, .ids = std::move(ids)};
  co_return (co_await trial.answer(request)).text;
}

} // namespace

Request agreement_request(const Arm& arm, const Prompt& prompt) {
  return traced_request(prompt, k_reply_tokens, arm.mode(prompt).top_logprobs);
}

Task<Exact> ask_exactly(Trial& trial, int tokens, Request request,
                        std::function<std::string(int)> prompt_of) {
  constexpr int tries = 4;
  for (int asked = tokens, i = 0; i < tries && asked > 0; ++i) {
    request.input = {prompt_of(asked)};
    // A tokenizer finds a wrong length far more cheaply than a reply does.
    int length = trial.arm.token_ids ? co_await trial.count_tokens(request.input.prompt) : tokens;
    if (length != tokens && i == tries - 1) {
      request.input = {co_await last_tokens_of(trial, prompt_of(tokens), tokens)};
      length = co_await trial.count_tokens(request.input.prompt);
    }
    if (length == tokens) {
      trial.forget();
      Reply reply = co_await trial.answer_uncached(request);
      length = reply.usage.prompt_tokens.value_or(0);
      if (trial.arm.token_ids && length > 0 && length < tokens - k_reply_tokens) {
        throw failed("silently_cut", fmt::format("all {} tokens of the prompt to be read", tokens),
                     std::to_string(length), "The engine drops part of a prompt that fits its context.");
      }
      if (length == tokens) {
        co_return Exact{request, std::move(reply)};
      }
    }
    // If a word is several tokens, adding one word per missing token would overshoot.
    const int step = 2 * length > 3 * asked ? (tokens - length) * asked / length : tokens - length;
    asked = length == 0 ? 0 : std::max(1, asked + step);
  }
  throw skipped("not_observable", fmt::format("no prompt of exactly {} tokens could be made", tokens));
}

Task<double> measure_limit(Context& context, const Arm& arm) {
  const Context::Sharing sharing(context);
  stats::Random random = context.random("noise");
  std::vector<Baseline> baselines;
  while (baselines.size() < k_noise_prompts) {
    const Request request = agreement_request(arm, arm.prompt(prose(random, k_noise_prompt_tokens)));
    Reply reply = co_await context.ask(arm.name, request);
    baselines.push_back({request, std::move(reply)});
  }
  std::vector<Control> controls(2);
  controls[0].traces = co_await split_prefill(context, arm, baselines);
  controls[1].traces = co_await batched(context, arm, baselines);
  co_return shift_limit(controls);
}

Task<Finding> agree(Trial& trial, Trace trace, Paths paths) {
  const Item& item = trial.context.item();
  oracle::Tolerance tolerance{.rule = item.compares() ? ParityRule::noise : item.parity,
                              .may_have_experts = trial.arm.facts.has_experts != false};
  if (tolerance.rule == ParityRule::noise && trace.mean_shift() > tolerance.shift) {
    tolerance.shift = co_await measure_limit(trial.context, trial.arm);
  }
  Finding finding = oracle::same_distribution(trace, paths, tolerance);
  if (finding.reason == "disagrees") {
    trial.context.offer_chart([&] {
      return chart_data({trace}, trial.arm.name + ", " + paths.trusted, trial.arm.name + ", " + paths.tested);
    });
  }
  co_return finding;
}

Task<Finding> agree_in_wording(Trial& trial, Request request, Reply trusted, Reply tested, Paths paths) {
  if (!request.input.is_chat() || std::ranges::none_of(trusted.steps, oracle::looks_special)) {
    require(oracle::spells_its_tokens(trusted));
  }
  bool tie_explains = oracle::parts_at_near_tie(trusted, tested);
  if (tie_explains) {
    tie_explains = (co_await trial.answer_uncached(request)).text != trusted.text;
  }
  co_return oracle::same_wording(trusted, tested, paths, tie_explains);
}

int room_in(const Arm& arm) {
  return arm.facts.context.value_or(arm.facts.context_bound.value_or(1 << 20)) - (4 * k_reply_tokens);
}

int longest_prompt(const Arm& arm, Depth depth) {
  const Seconds allowed = by_depth(depth, Seconds(10), Seconds(80), Seconds(2000));
  const double affordable = allowed / std::max(arm.per_token, Seconds(1e-4));
  return std::min(
      {by_depth(depth, 130, 1100, 8300), room_in(arm), static_cast<int>(std::max(affordable, 70.0))});
}

bool can_pass_window(const Arm& arm, Depth depth) {
  return arm.facts.window > 0 && *arm.facts.window + 64 <= longest_prompt(arm, depth);
}

} // namespace assay::checks
