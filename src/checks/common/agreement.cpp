#include "checks/common/agreement.hpp"

#include "base/stats/summary.hpp"
#include "checks/common/chart_data.hpp"
#include "checks/common/divergence.hpp"
#include "checks/common/noise.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

constexpr int k_reply_tokens = 8;

/// A few positions' mean reaches about 10 times the noise. Faults of state reach hundreds of times.
constexpr double k_limit_times_noise = 20;
constexpr double k_limit_floor = 0.01;
constexpr double k_limit_unmeasured = 0.05;

/// Tokens nearer than this, in nats, may be level in the engine's own arithmetic.
constexpr double k_rounding = 0.05;

constexpr int k_noise_prompts = 4;
constexpr int k_noise_prompt_tokens = 80;

/// Tokens that Recall adds to its prose.
constexpr int k_recall_tokens = 18;

/// The end of `text` that makes so many tokens, with any that the tokenizer adds.
Task<std::string> last_tokens_of(Trial& trial, std::string text, int tokens) {
  const int added = co_await trial.count_tokens("a") - 1;
  Request request{.action = Action::tokenize, .input = {std::move(text)}};
  std::vector<int> ids = (co_await trial.answer(request)).ids;
  ids.erase(ids.begin(), ids.end() - std::clamp<std::ptrdiff_t>(tokens - added, 0, std::ssize(ids)));
  request = {.action = Action::detokenize, .ids = std::move(ids)};
  co_return (co_await trial.answer(request)).text;
}

/// Noise reorders close tokens. It never makes a greedy path take one that its own list ranks below the
/// other.
bool noise_explains(const Position& flip) {
  const double behind =
      gap_to(flip.other, flip.other.chosen).value_or(0) - gap_to(flip.other, flip.base.chosen).value_or(0);
  return flip.shift && gap_to(flip.base, flip.other.chosen) < 1 &&
         (flip.other.chosen.opaque || behind <= k_rounding);
}

Finding agree_strictly(const Trace& trace, ParityRule rule, const std::string& expected, const Paths& paths) {
  if (trace.base.output() == trace.other.output()) {
    return passed(fmt::format("identical bytes {} and {} over {}", paths.tested, paths.trusted,
                              count_of(trace.positions.size(), "position")));
  }
  const Position* flip = trace.first_flip();
  const auto gap = flip == nullptr ? std::nullopt : top_two_gap(flip->base);
  const std::string parting =
      fmt::format("other text{}{}", flip == nullptr ? "" : fmt::format(" from token {}", flip->index + 1),
                  gap ? fmt::format(", at a top-2 gap of {:.2f}", *gap) : "");
  return rule == ParityRule::ties && flip != nullptr && is_tie(*flip)
             ? passed(parting + ", which is a tie")
             : failed("different", expected, parting, paths.cause);
}

} // namespace

Request agreement_request(const Arm& arm, const Prompt& prompt) {
  return traced_request(prompt, k_reply_tokens, arm.mode(prompt).top_logprobs);
}

Recall::Recall(stats::Random& random, int tokens) : number(std::to_string(1000 + random.below(9000))) {
  const int filler = std::max(tokens - k_recall_tokens, 2);
  // Each part has a stream of its own, so that a longer prompt differs from a shorter only in its length.
  stats::Random fork(random.below(1U << 30U), "closing");
  stats::Random other(random.below(1U << 30U), "opening");
  opening = prose(other, filler / 2);
  closing = prose(fork, filler - (filler / 2));
}

std::string Recall::text() const {
  return fmt::format("{} The secret number is {}. {} Again, the secret number is", opening, number, closing);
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
    // Where a word is several tokens, a step of one for one would overshoot.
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
  const Control split{"", co_await split_prefill(context, arm, baselines)};
  const Control together{"", co_await batched(context, arm, baselines)};
  std::optional<double> limit;
  for (const Control& control : {split, together}) {
    if (const auto level = control.level(); level && *level < k_implausible_noise) {
      const double own = std::max({k_limit_times_noise * *level, 3 * std::ranges::max(control.disturbed()),
                                   k_limit_times_noise * noise_floor(control.traces), k_limit_floor});
      limit = std::min(own, limit.value_or(own));
    }
  }
  co_return limit.value_or(k_limit_unmeasured);
}

Task<Finding> agree(Trial& trial, Trace trace, Paths paths) {
  const std::string expected = fmt::format("the same reply {} as {}", paths.tested, paths.trusted);
  const std::string texts =
      fmt::format("{} for {}", in_quotes(trace.other.output(), 40), in_quotes(trace.base.output(), 40));
  if (trace.prompts_differ()) {
    co_return failed("prompt_tokens", expected,
                     fmt::format("{} prompt tokens for {}", *trace.other.usage.prompt_tokens,
                                 *trace.base.usage.prompt_tokens),
                     paths.cause);
  }
  const bool same_text = trim(trace.base.output()) == trim(trace.other.output());
  const Position* flip = trace.first_flip();
  if (trace.positions.empty() && (same_text || !trace.other.output().empty())) {
    co_return skipped("nothing_compared", "the replies had no text to compare");
  }
  if (const Item& item = trial.context.item(); !item.compares() && item.parity != ParityRule::noise) {
    co_return agree_strictly(trace, item.parity, expected, paths);
  }
  const std::vector<double> shifts = trace.shifts();
  if (const double mean = shifts.empty() ? 0 : stats::mean(shifts); mean > k_limit_floor) {
    if (const double limit = co_await measure_limit(trial.context, trial.arm); mean > limit) {
      Finding finding = failed("disagrees", expected,
                               fmt::format("{}a shift of {:.2g} nats a token, where noise allows {:.2g}",
                                           same_text ? "" : texts + ", ", mean, limit),
                               paths.cause, Confirmation::majority);
      finding.data = Json::object({{"kl", mean}, {"limit", limit}});
      trial.context.offer_chart([&] {
        return chart_data({trace}, trial.arm.name + ", " + paths.trusted,
                          trial.arm.name + ", " + paths.tested);
      });
      co_return finding;
    }
  }
  // Text that parts for no reason in the distributions, or with nothing else to go by, has only itself as
  // proof.
  if (!same_text && (flip == nullptr || !noise_explains(*flip))) {
    co_return failed("other_text", expected, texts, paths.cause, Confirmation::unanimous);
  }
  co_return passed(fmt::format("the same {} as {}{}", paths.tested, paths.trusted,
                               shifts.empty() ? ", by text alone" : ""),
                   Json::object({{"kl", shifts.empty() ? Json() : Json(stats::mean(shifts))}}));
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
