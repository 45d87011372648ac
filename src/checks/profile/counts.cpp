// Checks the token counts and first distributions of a few short prompts against a profile.

#include "base/stats/summary.hpp"
#include "checks/profile/expected.hpp"
#include "oracle/divergence.hpp"

#include <cmath>

namespace assay::checks {

namespace {

constexpr const char* k_count = "tokens.count";
constexpr const char* k_canary = "parity.canary";
constexpr int k_positions = 4;
constexpr int k_top = 5;

/// Harmless changes shift an 8-bit model by about 0.002 nats a token and a few positions by ten times that.
constexpr double k_canary_limit = 0.02;

/// These prompts are part of the stored format: a profile's counts are valid only for them.
const std::vector<Prompt> k_prompts{
    {.prompt = "The 3 naïve cafés in 東京 cost $1,024.50, so"},
    {.prompt = "def add(x, y):\n    \"\"\"Returns"},
    {.messages = {{"user", "Name a fruit."}}},
    {.messages = {{"system", "Be brief."}, {"user", "Hi"}, {"assistant", "Hello."}, {"user", "Why?"}}},
};

Reading counts_of(const std::vector<Reply>& replies, bool chat) {
  Json counts = Json::array();
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (k_prompts[i].is_chat() == chat && !replies[i].usage.prompt_tokens) {
      return {.absent = replies[i].ok() ? "the engine counts no tokens"
                                        : "it was not answered: " + replies[i].trouble()};
    }
    if (k_prompts[i].is_chat() == chat) {
      counts.push(*replies[i].usage.prompt_tokens);
    }
  }
  return {counts, "the engine"};
}

/// Lists the likeliest tokens at each position of each raw prompt. Chats are left out, because a template may
/// contain the date.
Reading canary_of(const std::vector<Reply>& replies) {
  Json prompts = Json::array();
  for (std::size_t i = 0; !k_prompts.at(i).is_chat(); ++i) {
    Json positions = Json::array();
    for (const Step& step : replies[i].steps) {
      Json top = Json::object();
      for (const Token& token : step.top) {
        if (!token.opaque && !top.has(token.text)) {
          top.set(token.text, std::round(token.logprob * 1000) / 1000);
        }
      }
      if (top.members().size() < 2 || step.chosen.opaque) {
        break;
      }
      positions.push(top);
    }
    prompts.push(positions);
  }
  const bool any =
      std::ranges::any_of(prompts.items(), [](const Json& positions) { return !positions.items().empty(); });
  return any ? Reading{prompts, "the engine"} : Reading{.absent = "the engine gives no log-probabilities"};
}

Step step_of(const Json& top) {
  Step step;
  for (const auto& [text, logprob] : top.members()) {
    step.top.push_back({.text = text, .logprob = logprob.number().value_or(0)});
  }
  std::ranges::stable_sort(step.top, std::greater(), &Token::logprob);
  return step;
}

/// Compares positions up to and including each prompt's first divergence. Later ones follow different tokens.
stats::Sample shifts_between(const Json& expected, const Json& seen) {
  stats::Sample shifts;
  for (std::size_t prompt = 0; prompt < expected.items().size(); ++prompt) {
    for (std::size_t i = 0; i < k_positions; ++i) {
      const Step then = step_of(expected.at(prompt).at(i));
      const Step now = step_of(seen.at(prompt).at(i));
      const auto shift = divergence(then, now);
      if (shift) {
        shifts.push_back(*shift);
      }
      if (!shift || then.top[0].text != now.top[0].text) {
        break;
      }
    }
  }
  return shifts;
}

Row canary_row(const Pinned& pinned, const Reading& reading) {
  const stats::Sample shifts = shifts_between(pinned.value, reading.value);
  if (shifts.empty()) {
    return pinned_row(k_canary, "canary", pinned,
                      {.absent = reading ? "no position can be compared" : reading.absent}, {});
  }
  const double mean = stats::mean(shifts);
  const std::string seen =
      fmt::format("a shift of {:.2g} nats a token over {}", mean, count_of(shifts.size(), "position"));
  const Miss miss{"its arithmetic differs",
                  "A kernel, a flag or the weights changed what it computes; assay compare can say more."};
  Pinned limit = pinned;
  limit.value = fmt::format("at most {} nats", k_canary_limit);
  Row row = pinned_row(k_canary, "canary", limit, {seen, reading.source},
                       mean > k_canary_limit ? std::optional(miss) : std::nullopt);
  row.data.set("kl", mean).set("limit", k_canary_limit);
  return row;
}

Task<Readings> read_counts(Context& context, const Arm& arm) {
  std::vector<Reply> replies;
  for (const Prompt& prompt : k_prompts) {
    context.activity = {"counting tokens", replies.size(), k_prompts.size()};
    Request request{.input = prompt,
                    .max_tokens = prompt.is_chat() ? 1 : k_positions,
                    .top_logprobs = prompt.is_chat() ? 0 : k_top,
                    .cold = true};
    replies.push_back(co_await context.ask(arm.name, request));
    if (replies.back().declined() && std::exchange(request.top_logprobs, 0) > 0) {
      replies.back() = co_await context.ask(arm.name, request);
    }
  }
  co_return Readings{{"text_tokens", counts_of(replies, false)},
                     {"chat_tokens", counts_of(replies, true)},
                     {"canary", canary_of(replies)}};
}

} // namespace

bool canaries_agree(const Json& expected, const Json& seen) {
  const stats::Sample shifts = shifts_between(expected, seen);
  return !shifts.empty() && stats::mean(shifts) <= k_canary_limit;
}

Task<Rows> check_counts(Context& context) {
  const Arm arm = co_await describe(context, context.item().arm);
  const auto expected = co_await expected_of(context, arm);
  const bool measuring = context.item().preflight->measuring.has_value();
  if (!arm.facts.generates || (!expected && !measuring)) {
    co_return Rows{nothing_pinned(k_count, arm.facts.generates ? "it has no profile for this model"
                                                               : "the model only embeds")};
  }
  const Readings readings = co_await read_counts(context, arm);
  Rows rows;
  for (const auto& [name, reading] : readings) {
    if (measuring) {
      rows.push_back(measured_row(name == "canary" ? k_canary : k_count, name, reading));
      rows.back().summary =
          name == "canary" && reading ? "the likeliest tokens after two prompts" : rows.back().summary;
    } else if (!expected->values.contains(name)) {
      continue;
    } else if (const Pinned& pinned = expected->values.at(name); name == "canary") {
      rows.push_back(canary_row(pinned, reading));
    } else {
      const bool same_text = !expected->values.contains("text_tokens") ||
                             expected->values.at("text_tokens").value == readings.at("text_tokens").value;
      const Miss miss =
          same_text
              ? Miss{"the chat template changed", "Raw text counts as it did, so the chat template changed."}
              : Miss{"the tokenizer changed",
                     "Raw text makes other tokens, so the tokenizer or its BOS rule changed."};
      rows.push_back(pinned_row(k_count, name, pinned, reading,
                                pinned.value == reading.value ? std::nullopt : std::optional(miss)));
    }
  }
  co_return rows;
}

} // namespace assay::checks
