// Checks the shape of replies: fields, statuses, counts and timings.

#include "checks/common/agreement.hpp"
#include "checks/common/endpoint.hpp"
#include "generate/prose.hpp"
#include "oracle/divergence.hpp"
#include "oracle/invariants.hpp"
#include "oracle/sampler.hpp"
#include "oracle/spelling.hpp"

#include <cmath>

namespace assay::checks {

namespace {

Task<Finding> well_formed(Trial& trial, Endpoint endpoint, bool stream) {
  Request request = endpoint.story(trial.random, 3);
  request.stream = stream;
  request.stream_usage = false;
  Reply reply = co_await trial.answer(request);
  if (reply.violations.empty() && stream && endpoint.route == Route::openai) {
    trial.forget();
    request.stream_usage = true;
    reply = co_await trial.answer(request);
  }
  require(oracle::is_well_formed(request, reply));
  co_return passed("every field has its documented type");
}

Task<Finding> bad_request(Trial& trial, Endpoint endpoint) {
  Request request = endpoint.story(trial.random, 2);
  request.overrides = Json::object({{endpoint.chat ? "messages" : "prompt", true}});
  const Reply reply = co_await trial.ask(request);
  if (reply.declined()) {
    co_return passed(fmt::format("refused with {}", reply.status));
  }
  co_return failed(
      "wrong_status", "a 4xx for a prompt that is a boolean", reply.trouble(),
      "The request is not validated, so the client's mistake looks like the server's, or like none.");
}

/// Returns the tokens in a raw reply's text, from what they add to a prompt. Absent if the reply opens with a
/// token of white space, which some engines strip.
Task<std::optional<int>> recount(Trial& trial, const Request& request, const std::string& text) {
  const Request first{.input = request.input, .top_logprobs = trial.arm.raw.first_top_logprobs};
  const std::vector<Step> steps = (co_await trial.answer(first)).steps;
  if (!steps.empty() && trim(steps[0].chosen.text).empty()) {
    co_return std::nullopt;
  }
  const std::string anchor = random_words(trial.random);
  const int without = co_await trial.count_tokens(anchor);
  const bool lost_space = !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0;
  co_return co_await trial.count_tokens(anchor + (lost_space ? " " : "") + text) - without;
}

/// Pieces may hold several tokens, and text may tokenize otherwise than it was generated. So the count is
/// wrong only if both measures contradict it.
Task<Finding> counts_tokens(Trial& trial, Endpoint endpoint, int limit) {
  Request request = endpoint.story(trial.random, limit);
  request.stream = true;
  const Reply reply = co_await trial.answer(request);
  if (!reply.usage.completion_tokens) {
    co_return skipped("not_observable", "the stream gives no token counts").as_refusal();
  }
  const int counted = *reply.usage.completion_tokens;
  const auto pieces = static_cast<int>(reply.pieces.size());
  if (std::max(counted, pieces) > limit || (reply.finish == "length" && counted != limit)) {
    co_return failed("wrong_limit", fmt::format("{} at a limit of {}", count_of(limit, "token"), limit),
                     fmt::format("{} counted, in {}", counted, count_of(pieces, "piece")),
                     "The limit or the count is off.");
  }
  if (reply.finish == "stop" && pieces == limit && limit > 1) {
    co_return failed("wrong_finish", "\"length\" for a reply that was cut at its limit", "\"stop\"",
                     "The finish reason does not tell a cut reply from a whole one.", Confirmation::majority);
  }
  const bool suspect = !endpoint.chat && reply.finish == "length" && pieces != counted;
  if (suspect && co_await recount(trial, request, reply.text) == pieces) {
    trial.forget_after(1);
    co_return failed("wrong_count", fmt::format("the {} that it counts", count_of(counted, "token")),
                     fmt::format("{}: {}", pieces, in_quotes(reply.text)),
                     "A token is dropped at the limit but still counted.");
  }
  if (trial.arm.token_ids && (!endpoint.chat || trial.arm.renders)) {
    Request render = request;
    render.action = Action::render;
    const std::string prompt = endpoint.chat ? (co_await trial.answer(render)).text : request.input.prompt;
    if (const int expected = co_await trial.count_tokens(prompt); reply.usage.prompt_tokens != expected) {
      co_return failed("wrong_prompt_count",
                       fmt::format("{} prompt tokens, as its tokenizer gives", expected),
                       std::to_string(reply.usage.prompt_tokens.value_or(0)),
                       "Usage is miscounted, or a token is added twice.");
    }
  }
  co_return passed(fmt::format("{} of at most {}, counted rightly", count_of(counted, "token"), limit));
}

Task<Finding> timings(Trial& trial) {
  Request request = endpoints_of(trial.arm).at(0).story(trial.random, 24);
  request.stream = true;
  const Reply reply = co_await trial.answer(request);
  if (!reply.usage.engine_prefill || !reply.usage.engine_decode || reply.pieces.size() < 8) {
    co_return skipped("not_observable",
                      "the engine gives no timings, or too short a stream to check them by");
  }
  const Seconds claimed = *reply.usage.engine_prefill + *reply.usage.engine_decode;
  const Seconds span = reply.pieces.back().at - reply.pieces.front().at;
  const Seconds slack{0.005};
  const std::string seen = fmt::format("{} of decode and {} in all, for {} and {} at the wire",
                                       format_duration(*reply.usage.engine_decode), format_duration(claimed),
                                       format_duration(span), format_duration(reply.elapsed));
  // Some engines leave sampling out of their time, so only a gross shortfall counts.
  if (claimed > (1.1 * reply.elapsed) + slack || *reply.usage.engine_decode + slack < span / 4) {
    co_return failed("timings_disagree", "the engine's timings to match the wire", seen,
                     "The engine times the wrong span or uses the wrong unit, so its own rates mislead.",
                     Confirmation::majority);
  }
  co_return passed(seen, Json::object({{"engine_decode_seconds", reply.usage.engine_decode->count()},
                                       {"wire_decode_seconds", span.count()}}));
}

Task<Finding> logprobs(Trial& trial, Endpoint endpoint) {
  Request request = endpoint.request(
      random_words(trial.random) + ": one two three, one two three, one two three, one two", 10);
  request.top_logprobs = 3;
  const Reply reply = co_await trial.answer(request);
  if (reply.steps.empty()) {
    co_return skipped("not_applicable", "the engine gives no log-probabilities").as_refusal();
  }
  const auto is_unlisted = [](const Step& step) { return !step.chosen.opaque && step.top.size() < 2; };
  if (const auto step = std::ranges::find_if(reply.steps, is_unlisted); step != reply.steps.end()) {
    co_return failed("unusable", "a list of likely tokens at each position",
                     fmt::format("{} for {}", step->top.size(), in_quotes(step->chosen.text)),
                     "The values are missing at some positions.");
  }
  if (!endpoint.is_penalised(trial.arm)) {
    require(oracle::chose_greedily(reply));
  }
  const auto is_short = [&](const Step& step) { return std::ssize(step.top) < request.top_logprobs; };
  if (std::ranges::all_of(reply.steps, is_short)) {
    co_return failed("short_list",
                     fmt::format("the {} likeliest tokens that were asked for", request.top_logprobs),
                     "fewer at every position", "The list's length is off by one, or capped in silence.");
  }
  require(oracle::logprobs_are_consistent(request, reply));
  co_return passed("each position lists its likeliest tokens");
}

Task<Finding> streamed_logprobs(Trial& trial, Endpoint endpoint) {
  Request request = endpoint.story(trial.random, 6);
  request.top_logprobs = trial.arm.mode(request.input).top_logprobs;
  const Reply whole = co_await trial.answer_uncached(request);
  request.stream = true;
  const Reply streamed = co_await trial.answer_uncached(request);
  if (streamed.steps.empty() || whole.steps.empty()) {
    Finding finding = skipped("not_applicable", "the engine streams no log-probabilities");
    finding.refused = !streamed.output().empty();
    co_return finding;
  }
  require(oracle::logprobs_are_consistent(request, streamed));
  const Paths paths{"whole", "streamed", "A stream's log-probabilities belong to another position."};
  co_return co_await agree(trial, trace_of(request.input, whole, streamed), paths);
}

} // namespace

Cases format_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    cases.push_back({endpoint.name(), with(well_formed, endpoint, false)});
    cases.push_back({endpoint.name() + " streamed", with(well_formed, endpoint, true)});
  }
  // The other checks leave out a route that does not answer, so its absence is judged here.
  for (const Endpoint missing : {Endpoint{Route::openai, false}, {Route::openai, true}}) {
    if (has(arm.facts.surfaces, missing.name()) && !(missing.chat ? arm.chat : arm.raw).works) {
      cases.push_back({missing.name(), with(well_formed, missing, false)});
    }
  }
  return cases;
}

Cases status_cases(const Arm& arm, const Context& /*context*/) {
  return on_each_endpoint(arm, bad_request);
}

Cases usage_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    for (const int limit : {1, 8}) {
      cases.push_back(
          {fmt::format("{}, limit {}", endpoint.name(), limit), with(counts_tokens, endpoint, limit)});
    }
  }
  return cases;
}

Cases timing_cases(const Arm& /*arm*/, const Context& /*context*/) {
  return {{.run = timings}};
}

Cases logprob_cases(const Arm& arm, const Context& context) {
  Cases cases = on_each_endpoint(arm, logprobs);
  for (const Endpoint endpoint : outer_endpoints_of(arm)) {
    if ((endpoint.chat ? arm.chat : arm.raw).top_logprobs > 1 && context.depth() != Depth::quick) {
      cases.push_back({.name = endpoint.name() + " streamed",
                       .run = with(streamed_logprobs, endpoint),
                       .is_costly = true});
    }
  }
  return cases;
}

} // namespace assay::checks
