// Checks the text of replies: streaming and UTF-8.

#include "checks/common/endpoint.hpp"
#include "generate/prose.hpp"
#include "oracle/path_independence.hpp"

namespace assay::checks {

namespace {

/// Most vocabularies split these characters of two, three and four bytes.
constexpr const char* k_split_text = "ŵ ꙮ 𐍈 🦩";

Task<Finding> stream_equals_whole(Trial& trial, Endpoint endpoint) {
  const Request request = endpoint.story(trial.random, trial.size);
  // The first fills the cache, so that the other two take the same path.
  const std::vector script{
      Request{.route = request.route, .input = request.input, .options = request.options}, request,
      streamed(request)};
  const std::vector<Reply> replies = co_await trial.answers(script);
  const Reply& whole = replies[1];
  const Reply& stream = replies[2];
  const std::string cause = "The streaming path drops, holds back or counts pieces otherwise.";
  require(oracle::same_text(whole, stream, {"whole", "streamed", cause}));
  const auto ending = [&](const Reply& reply) {
    return stream.usage.completion_tokens
               ? fmt::format("\"{}\" after {} + {} tokens", printable(reply.finish),
                             reply.usage.prompt_tokens.value_or(0), reply.usage.completion_tokens.value_or(0))
               : in_quotes(reply.finish);
  };
  if (ending(whole) != ending(stream)) {
    co_return failed("other_ending", ending(whole) + " streamed too", ending(stream), cause);
  }
  if (whole.output().empty()) {
    co_return skipped("nothing_compared", "the reply had no text");
  }
  co_return passed("the same text, ending and counts");
}

Task<Finding> split_characters(Trial& trial, Endpoint endpoint) {
  Request request = endpoint.request(random_words(trial.random) + " 🦩🦩🦩🦩🦩🦩🦩🦩", 32);
  request.constraints.schema = Json::object({{"const", k_split_text}});
  const bool forced = (co_await trial.ask(request)).ok();
  if (!forced) {
    request.constraints.schema = {};
    request.max_tokens = 9;
  }
  for (const Request& variant : {request, streamed(request)}) {
    trial.forget();
    const Reply reply = co_await trial.answer(variant);
    if (forced ? !reply.reasoning.empty() || !trim(reply.text).starts_with('"') : is_ascii(reply.text)) {
      co_return skipped("not_forced", "the model could not be made to write a split character");
    }
    if (forced && reply.finish == "stop" && Json::parse(reply.text) != Json(k_split_text)) {
      co_return failed("garbled", in_quotes(k_split_text),
                       in_quotes(reply.text) + (variant.stream ? ", streamed" : ""),
                       "Each token is decoded alone, so a character that spans tokens is lost.");
    }
  }
  co_return passed("characters that span tokens arrive whole, streamed and not");
}

/// Returns the id of a token that is a byte from the inside of a character.
Task<std::optional<int>> continuation_byte(Trial& trial) {
  if (trial.arm.token_ids) {
    const Request tokenize{.action = Action::tokenize, .input = {"𐍈"}};
    const std::vector<int> ids = (co_await trial.answer(tokenize)).ids;
    co_return ids.size() >= 3 ? std::optional(ids.back()) : std::nullopt;
  }
  const Request request{
      .input = trial.arm.prompt("𐍈𐍈𐍈𐍈"), .max_tokens = 4, .top_logprobs = trial.arm.raw.top_logprobs};
  for (const Step& step : (co_await trial.answer(request)).steps) {
    for (const Token& token : step.top) {
      if (token.id && (token.text.starts_with("\\x8") || token.text.starts_with("\\x9"))) {
        co_return token.id;
      }
    }
  }
  co_return std::nullopt;
}

Task<Finding> invalid_bytes(Trial& trial, Endpoint endpoint, bool stream) {
  const auto id = co_await continuation_byte(trial);
  if (!id) {
    co_return skipped("not_forced", "no token that is part of a character could be found");
  }
  trial.forget();
  Request request = endpoint.story(trial.random, 3);
  request.stream = stream;
  request.options.set("logit_bias", Json::object({{std::to_string(*id), 100}}));
  const Reply reply = co_await trial.ask(request);
  if (!reply.ok() && !reply.declined()) {
    co_return failed("error", "HTTP 200 with U+FFFD for a reply that holds a lone continuation byte",
                     reply.trouble(), "The reply is parsed or serialised as strict UTF-8.");
  }
  Trial::require_answer(reply);
  const bool ascii = !reply.output().empty() && is_ascii(reply.output());
  if (ascii) {
    co_return skipped("not_forced", "the bias did not make the model write the byte");
  }
  co_return passed("a lone continuation byte does not spoil the reply");
}

} // namespace

Cases stream_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases = on_each_endpoint(arm, stream_equals_whole);
  for (Case& subject : cases) {
    subject.size = 12;
    subject.least_size = 1;
  }
  return cases;
}

Cases utf8_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    const auto add = [&](std::string name, std::function<Task<Finding>(Trial&)> run, bool is_disruptive) {
      cases.push_back({.name = std::move(name),
                       .run = std::move(run),
                       .is_costly = !endpoint.is_plainest(arm),
                       .is_disruptive = is_disruptive});
    };
    if (endpoint.chat || endpoint.route == Route::native ||
        !arm.facts.surfaces.front().starts_with("native")) {
      add("split, " + endpoint.name(), with(split_characters, endpoint), false);
    }
    if (has(endpoint.options(arm), "logit_bias")) {
      add("invalid, " + endpoint.name(), with(invalid_bytes, endpoint, false), true);
      add("invalid, " + endpoint.name() + " streamed", with(invalid_bytes, endpoint, true), true);
    }
  }
  return cases;
}

} // namespace assay::checks
