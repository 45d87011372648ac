#include "checks/cache/cold.hpp"
#include "checks/common/agreement.hpp"
#include "checks/common/cases.hpp"
#include "generate/prose.hpp"
#include "oracle/invariants.hpp"

#include <ranges>

namespace assay::checks {

namespace {

constexpr int k_prompt_tokens = 110;
constexpr int k_least_prompt_tokens = 24;
constexpr std::size_t k_most_user_prompts = 32;

/// Holds the share of a prompt that came from the cache.
struct Reuse {
  double share = 0;
  bool counted = true; ///< By the engine; else inferred from its prefill times, cold and warm.

  /// Reuse below this share may be only a chat's header or a timer's jitter.
  double resolution() const { return counted ? 0.1 : 0.3; }
};

std::optional<Reuse> reuse_of(const Reply& warm, const Reply& cold) {
  if (warm.usage.cached_tokens && warm.usage.prompt_tokens > 0) {
    return Reuse{static_cast<double>(*warm.usage.cached_tokens) / *warm.usage.prompt_tokens};
  }
  if (warm.usage.engine_prefill && cold.usage.engine_prefill > Seconds()) {
    return Reuse{std::max(0.0, 1 - (*warm.usage.engine_prefill / *cold.usage.engine_prefill)), false};
  }
  return std::nullopt;
}

/// Turns a finding of agreement into one about the cache: without a hit, nothing was shown.
Finding with_reuse(Finding finding, const std::optional<Reuse>& reuse) {
  if (finding.fails()) {
    return finding;
  }
  const auto open = finding.status == Status::pass ? unproven : skipped;
  if (!reuse) {
    return open("not_observable", "the engine does not report cache hits");
  }
  if (reuse->share < reuse->resolution()) {
    finding = open("no_hit", "the cache was not used");
  } else {
    finding.summary += fmt::format("; {:.0f}% of the prompt reused{}", 100 * reuse->share,
                                   reuse->counted ? "" : ", by the engine's timing");
  }
  finding.data.set("reuse", reuse->share)
      .set("reuse_source", reuse->counted ? "engine count" : "engine timing");
  return finding;
}

void compare_reuse(const Finding& base, Finding& candidate) {
  const auto before = base.data["reuse"].number();
  const auto after = candidate.data["reuse"].number();
  if (!before || !after) {
    return;
  }
  const bool counted = base.data["reuse_source"] == candidate.data["reuse_source"] &&
                       base.data["reuse_source"] == Json("engine count");
  const double least_change = counted ? 0.15 : 0.55;
  const Json data = Json(candidate.data).set("base_reuse", before);
  if (*after < *before - least_change) {
    candidate = failed(
        "lost_reuse", fmt::format("{:.0f}% of the prompt to be reused, as the baseline does", 100 * *before),
        fmt::format("{:.0f}%", 100 * *after),
        "The prompt cache is off, smaller, kept in larger blocks, or no longer matches this prefix.");
  } else if (*after > *before + least_change) {
    candidate.reason = "more_reuse";
    candidate.summary += fmt::format(", up from {:.0f}%", 100 * *before);
    candidate.notable = true;
  }
  candidate.data = data;
}

/// Sends `history` from an empty cache, then `request`, which may reuse it; and compares with `request` cold.
Task<Finding> warm_against_cold(Trial& trial, std::vector<Request> history, Request request) {
  std::vector<Request> script = trial.uncached(history.front());
  script.insert(script.end(), history.begin() + 1, history.end());
  script.push_back(request);
  for (Request& step : script | std::views::drop(script.size() - history.size())) {
    step.cold = false;
  }
  const std::vector<Reply> replies = co_await trial.answers(script);
  const Reply& warm = replies.back();
  Reply cold;
  if (to_json(history.front().input) == to_json(request.input)) {
    cold = replies[script.size() - history.size() - 1];
  } else {
    cold = co_await trial.answer_uncached(request);
  }
  require(oracle::counts_are_possible(request, warm));
  const Paths paths{"cold", "from the cache",
                    "The cache restores stale state, or feeds a token twice or not at all."};
  Finding finding = co_await agree(trial, trace_of(request.input, cold, warm), paths);
  if (finding.status == Status::pass && came_from_the_cache(cold)) {
    finding = skipped("not_cold", "the engine used its cache for the cold request too");
  }
  co_return with_reuse(std::move(finding), reuse_of(warm, cold));
}

Request asking(const Trial& trial, const std::string& text) {
  return agreement_request(trial.arm, trial.arm.prompt(text));
}

Task<Finding> replay(Trial& trial, bool exact_length) {
  const stats::Random random = trial.random;
  const auto prompt_of = [&](int tokens) {
    stats::Random copy = random;
    return Recall(copy, tokens).text();
  };
  Request request = asking(trial, prompt_of(trial.size));
  request.max_tokens = trial.context.item().asking.max_tokens.value_or(request.max_tokens);
  if (exact_length) {
    request = (co_await ask_exactly(trial, trial.size, request, prompt_of)).request;
    trial.forget();
  }
  Finding finding;
  // Each replay is judged, so the nth follows n - 1 others.
  for (int replays = 1; replays <= trial.context.item().asking.repeat && finding.status == Status::pass;
       ++replays) {
    trial.forget();
    finding = co_await warm_against_cold(trial, std::vector(replays, request), request);
  }
  co_return finding;
}

Task<Finding> extend(Trial& trial) {
  const Recall recall(trial.random, trial.size);
  const Request start = asking(trial, recall.text().substr(0, recall.text().rfind(" Again")));
  co_return co_await warm_against_cold(trial, std::vector(1, start), asking(trial, recall.text()));
}

/// The new prompt is all that the cache holds: the last prompt and the whole of its reply. Clients add a turn
/// of their own, and mlx-lm dies without one.
Task<Finding> continue_reply(Trial& trial) {
  Request first = asking(trial, prose(trial.random, trial.size));
  // The reply is short, so that its text is likely to tokenize as it was generated.
  first.max_tokens = 3;
  const Reply reply = co_await trial.answer(first);
  trial.forget();
  const Request next = asking(trial, first.input.text() + tail_of(reply, 0, first.max_tokens).text);
  co_return co_await warm_against_cold(trial, std::vector(1, first), next);
}

Task<Finding> edit(Trial& trial) {
  Recall recall(trial.random, trial.size);
  const Request before = asking(trial, recall.text());
  recall.number = std::to_string(1000 + ((std::stoi(recall.number) + 3777) % 9000));
  co_return co_await warm_against_cold(trial, std::vector(1, before), asking(trial, recall.text()));
}

/// An edit in the middle hardly moves a weak model, but any model heeds the last word.
Task<Finding> edit_last_word(Trial& trial) {
  const std::string text = prose(trial.random, trial.size);
  const Request edited = asking(trial, text + " the");
  co_return co_await warm_against_cold(trial, std::vector(1, asking(trial, text + " and")), edited);
}

/// The last token is always read afresh, so the one before is the nearest that can be stale. A longer reply
/// would only dilute its effect.
Task<Finding> edit_next_to_last_word(Trial& trial) {
  const std::string text = prose(trial.random, trial.size);
  Request edited = asking(trial, text + " the well");
  edited.max_tokens = 1;
  co_return co_await warm_against_cold(trial, std::vector(1, asking(trial, text + " as well")), edited);
}

/// The cache must drop its end, as when a chat's last turn is taken back.
Task<Finding> shorten(Trial& trial) {
  const std::string kept = prose(trial.random, trial.size);
  const Request longer = asking(trial, kept + " " + prose(trial.random, trial.size / 2));
  co_return co_await warm_against_cold(trial, std::vector(1, longer), asking(trial, kept));
}

Task<Finding> come_back(Trial& trial) {
  const Request a = asking(trial, Recall(trial.random, trial.size).text());
  const std::vector history{a, asking(trial, Recall(trial.random, trial.size / 2).text())};
  co_return co_await warm_against_cold(trial, history, a);
}

Task<Finding> next_turn(Trial& trial) {
  const Recall recall(trial.random, trial.size);
  Prompt chat = chat_prompt(
      fmt::format("{} The secret number is {}. {}", recall.opening, recall.number, recall.closing));
  const Request first = agreement_request(trial.arm, chat);
  chat.messages.push_back({"assistant", (co_await trial.answer(first)).output()});
  chat.messages.push_back({"user", "What is the secret number?"});
  trial.forget();
  co_return co_await warm_against_cold(trial, std::vector(1, first), agreement_request(trial.arm, chat));
}

/// The user's requests in their order, under one fresh opening so that nothing earlier in the run is reused.
Task<Finding> user_prompts(Trial& trial) {
  const std::string opening = random_words(trial.random) + ". ";
  std::vector<Request> requests;
  const Item& item = trial.context.item();
  const bool is_required =
      selects(item.require, trial.context.check()) || selects(item.checks, trial.context.check());
  for (Prompt prompt :
       item.prompts | std::views::take(is_required ? item.prompts.size() : k_most_user_prompts)) {
    (prompt.is_chat() ? prompt.messages[0].content : prompt.prompt).insert(0, opening);
    requests.push_back(
        agreement_request(trial.arm, prompt.is_chat() ? prompt : trial.arm.prompt(prompt.prompt)));
    requests.back().cold = false;
  }
  const std::vector<Reply> warm = co_await trial.answers(requests);
  const Reply cold = co_await trial.answer_uncached(requests.back());
  Reply total{.usage = {.prompt_tokens = 0, .cached_tokens = 0}};
  for (const Reply& reply : warm) {
    *total.usage.prompt_tokens += reply.usage.prompt_tokens.value_or(0);
    *total.usage.cached_tokens += reply.usage.cached_tokens.value_or(0);
  }
  const Paths paths{"cold", "after your other prompts", "The cache restores state from another request."};
  Finding finding =
      with_reuse(co_await agree(trial, trace_of(requests.back().input, cold, warm.back()), paths),
                 reuse_of(trial.arm.cache_counts ? total : warm.back(), cold));
  finding.data.set("prompts_sent", requests.size()).set("prompts_given", item.prompts.size());
  if (requests.size() < item.prompts.size()) {
    finding.summary +=
        fmt::format("; the first {} of your {} prompts were sent, and --require cache.prompts sends all",
                    requests.size(), item.prompts.size());
    finding.notable = true;
  }
  co_return finding;
}

/// Lists the scenario at an ordinary length, and past the sliding window if there is one.
Cases scenario(const Arm& arm, const Context& context, const std::function<Task<Finding>(Trial&)>& run) {
  Cases cases{{"", run, std::min(k_prompt_tokens, longest_prompt(arm, context.depth())),
               k_least_prompt_tokens, compare_reuse}};
  if (can_pass_window(arm, context.depth())) {
    cases.push_back({"past the window", run, *arm.facts.window + 32, 0, compare_reuse});
  }
  return cases;
}

} // namespace

Cases replay_cases(const Arm& arm, const Context& context) {
  Cases cases;
  for (const int tokens : context.item().asking.prompt_lengths) {
    cases.push_back({fmt::format("{} tokens", tokens), with(replay, true), tokens, 0, compare_reuse});
  }
  if (!cases.empty()) {
    return cases;
  }
  cases = scenario(arm, context, with(replay, false));
  for (const int tokens : by_depth<std::vector<int>>(context.depth(), {32}, {32, 48, 64, 65},
                                                     {31, 32, 33, 48, 64, 65, 128, 256, 512})) {
    if (arm.raw.works && tokens <= longest_prompt(arm, context.depth())) {
      cases.push_back({fmt::format("{} tokens", tokens), with(replay, true), tokens, 0, compare_reuse});
    }
  }
  return cases;
}

Cases extension_cases(const Arm& arm, const Context& context) {
  return scenario(arm, context, extend);
}

Cases continuation_cases(const Arm& arm, const Context& context) {
  return scenario(arm, context, continue_reply);
}

Cases edit_cases(const Arm& arm, const Context& context) {
  Cases cases = scenario(arm, context, edit);
  cases.push_back(
      {.name = "last word", .run = edit_last_word, .size = 2 * k_least_prompt_tokens, .is_costly = true});
  cases.push_back({.name = "next to last word",
                   .run = edit_next_to_last_word,
                   .size = std::min(k_prompt_tokens, longest_prompt(arm, context.depth())),
                   .is_costly = true});
  cases.push_back(
      {.name = "cut short", .run = shorten, .size = 2 * k_least_prompt_tokens, .is_costly = true});
  return cases;
}

Cases return_cases(const Arm& arm, const Context& context) {
  return scenario(arm, context, come_back);
}

Cases turn_cases(const Arm& arm, const Context& context) {
  return scenario(arm, context, next_turn);
}

Cases user_prompt_cases(const Arm& /*arm*/, const Context& context) {
  return only_if(context.item().prompts.size() > 1,
                 {{.run = user_prompts, .compare_with_base = compare_reuse}});
}

} // namespace assay::checks
