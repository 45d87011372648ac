// Checks that no route alters the prompt before the tokenizer sees it.

#include "checks/common/agreement.hpp"
#include "checks/common/endpoint.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

/// This text has composed and decomposed accents, a ligature, curly quotes, markup, escapes and every kind of
/// white space.
constexpr const char* k_untidy =
    "Caf\u00e9 re\u0301el \ufb01n \u201cA\u201d\u00a0<b> &amp; \\n\t1  2\r\n\n\nZ";
constexpr const char* k_wide = " \u5c71 \U00010348 \U0001f9a9";
constexpr int k_long_words = 240;
constexpr const char* k_cause =
    "The route trims, normalises or escapes the prompt, so the model reads another.";

Task<int> tokens_read(Trial& trial, Request request) {
  const Reply reply = co_await trial.answer(request);
  if (!reply.usage.prompt_tokens) {
    throw skipped("not_observable", "the engine does not count prompt tokens");
  }
  co_return *reply.usage.prompt_tokens;
}

/// A chat's template may trim a message, but nothing may trim a raw prompt.
Task<Finding> keeps_edges(Trial& trial, Endpoint endpoint) {
  const std::string word = std::to_string(trial.random.below(10));
  const int bare = co_await tokens_read(trial, endpoint.request(word, 1));
  for (const std::string& text : {"\n\n" + word, word + " ", word + "\n"}) {
    trial.forget_after(1);
    if (const int count = co_await tokens_read(trial, endpoint.request(text, 1)); count <= bare) {
      co_return failed("trimmed",
                       fmt::format("more tokens for {} than for {}", in_quotes(text), in_quotes(word)),
                       fmt::format("{} and {}", count, bare), k_cause);
    }
  }
  co_return passed("white space at either end of a prompt is read");
}

Task<Finding> reads_as_sent(Trial& trial, Endpoint endpoint) {
  const std::string opening =
      trial.size == 0 ? random_words(trial.random, 1) : prose(trial.random, trial.size) + k_wide;
  const Request request = endpoint.request(opening + " " + k_untidy, 1);
  const int read = co_await tokens_read(trial, request);
  std::string prompt = request.input.prompt;
  int offset = 0;
  if (endpoint.chat) {
    Request render = request;
    render.action = Action::render;
    prompt = (co_await trial.answer(render)).text;
    if (!contains(prompt, k_untidy)) {
      co_return failed("changed", in_quotes(k_untidy) + " in the chat's prompt",
                       in_quotes(prompt.substr(std::min(prompt.find("Caf"), prompt.size())), 60), k_cause);
    }
    const std::string& bos = trial.arm.facts.bos;
    offset = !bos.empty() && prompt.starts_with(bos) && co_await trial.count_tokens("a") > 1 ? 1 : 0;
  }
  if (const int expected = co_await trial.count_tokens(prompt); read > expected || read < expected - offset) {
    co_return failed("changed", fmt::format("{} prompt tokens, as its tokenizer gives", expected),
                     std::to_string(read), k_cause);
  }
  co_return passed("an untidy prompt is read as it was sent");
}

/// OpenAI's chats take a message as a list of texts.
Task<Finding> reads_every_part(Trial& trial, Endpoint endpoint) {
  Request request = endpoint.request("", 1);
  Json parts = Json::array();
  std::vector<int> counts;
  while (counts.size() < 2) {
    parts.push(Json::object({{"type", "text"}, {"text", random_words(trial.random, 2)}}));
    request.overrides =
        Json::object({{"messages", Json::array({Json::object({{"role", "user"}, {"content", parts}})})}});
    counts.push_back(co_await tokens_read(trial, request));
  }
  if (counts[1] <= counts[0]) {
    co_return failed("dropped", "more tokens for a message of two parts than for its first",
                     fmt::format("{} and {}", counts[1], counts[0]), "Only one part of a message is read.");
  }
  co_return passed("each part of a message is read");
}

} // namespace

Cases prompt_cases(const Arm& arm, const Context& context) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    if (!endpoint.chat) {
      cases.push_back({"edges, " + endpoint.name(), with(keeps_edges, endpoint)});
    }
    if (endpoint.chat && endpoint.route == Route::openai) {
      cases.push_back({"parts, " + endpoint.name(), with(reads_every_part, endpoint)});
    }
    if (arm.token_ids && (!endpoint.chat || arm.renders)) {
      cases.push_back({"untidy, " + endpoint.name(), with(reads_as_sent, endpoint)});
    }
  }
  for (const Endpoint endpoint : outer_endpoints_of(arm)) {
    if (arm.token_ids && (!endpoint.chat || arm.renders)) {
      cases.push_back({.name = "long, " + endpoint.name(),
                       .run = with(reads_as_sent, endpoint),
                       .size = std::min(k_long_words, longest_prompt(arm, context.depth()) / 4),
                       .is_costly = true});
    }
  }
  return cases;
}

} // namespace assay::checks
