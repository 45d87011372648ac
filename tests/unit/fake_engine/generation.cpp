#include "generation.hpp"

#include "model.hpp"
#include "parsing.hpp"
#include "sampler.hpp"
#include "text_stream.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace assay::fake {

namespace {

/// The logits of the reply's token number `position`, counted from 0.
Distribution logits_at(int position, const Model& model, const Request& request, const Generation& generation,
                       const Faults& faults) {
  const std::size_t length = generation.prompt.size();
  const bool is_wrong_length =
      (faults[Fault::wrong_at_37] && length == 37) || (faults[Fault::wrong_at_64] && length == 64);
  const bool is_wrong = (is_wrong_length && position > 0) ||
                        (faults[Fault::wrong_after_200] && position >= 200) ||
                        (faults[Fault::wrong_when_streamed] && request.stream) ||
                        (faults[Fault::wrong_without_logprobs] && request.top_logprobs == 0);
  Distribution all = model.logits(is_wrong ? k_gross_error : generation.error, generation.path);
  if (faults[Fault::logprobs_drift_late]) {
    for (Candidate& candidate : all) {
      candidate.logit *= 1 + std::clamp((position - 79) / 100.0, 0.0, 0.5);
    }
  }
  return all;
}

Step step_of(int id, Distribution all, int listed) {
  const auto token = [](const Candidate& candidate) {
    const std::string& text = text_of(candidate.id);
    return Token{is_ascii(text) ? text : "", candidate.id, candidate.logit, !is_ascii(text)};
  };
  if (!has(all | std::views::transform(&Candidate::id), id)) {
    all.push_back({id, k_least_logit});
  }
  normalise(all);
  Step step{.chosen = token(*std::ranges::find(all, id, &Candidate::id))};
  all.resize(std::min<std::size_t>(all.size(), listed));
  std::ranges::transform(all, std::back_inserter(step.top), token);
  return step;
}

void add_step(Step step, bool was_drafted, const Request& request, const Faults& faults, Reply& reply) {
  if (faults[Fault::short_top_lists]) {
    step.top.pop_back();
  }
  if (faults[Fault::empty_top_lists] && !reply.steps.empty()) {
    step.top.clear();
  }
  if (faults[Fault::streamed_logprobs_lag] && request.stream && !reply.steps.empty()) {
    step.top = reply.steps.back().top;
  }
  if (faults[Fault::drafted_tokens_score_zero] && was_drafted && reply.steps.size() >= 40) {
    step.chosen.logprob = 0;
  }
  reply.steps.push_back(std::move(step));
}

/// The text of one piece as it reaches the client.
std::string as_sent(std::string text, int position, const Request& request, const Generation& generation,
                    const Faults& faults) {
  if (faults[Fault::invalid_utf8_is_an_error] && contains(text, k_replacement_character)) {
    throw Refusal{500, "the reply is not valid UTF-8"};
  }
  if (faults[Fault::stream_loses_spaces] && request.stream) {
    return std::string(trim(text));
  }
  if (faults[Fault::stream_loops_late] && request.stream && position > 150) {
    return " again";
  }
  if ((faults[Fault::garbled_at_75] && generation.prompt.size() == 75) ||
      (faults[Fault::long_chats_garbled] && request.input.is_chat() && position > 90)) {
    return upper(text);
  }
  return text;
}

void parse_tool_call(const Faults& faults, Reply& reply) {
  std::string_view text = reply.text;
  if (faults[Fault::call_ends_at_braces_in_a_string] && contains(text, "}}")) {
    text = text.substr(0, text.find("}}") + 2);
  }
  const Json call = Json::parse(text).value_or(Json());
  if (call["name"].is_string() && (!faults[Fault::call_needs_name_first] || text.starts_with("{\"name\""))) {
    reply.tool_calls = {{call["name"].text(), call["arguments"].dump()}};
    reply.text.clear();
    reply.finish = "tool_calls";
  }
}

/// The fake has no wire, so it lists the breaches of protocol that a dialect would find in its bytes.
void add_violations(const Request& request, const Faults& faults, Reply& reply) {
  const bool streams_chunks = request.stream && request.route == Route::openai;
  if (faults[Fault::unasked_usage_chunk] && streams_chunks && !request.stream_usage) {
    reply.violations.emplace_back("a chunk has no choices");
  }
  if (faults[Fault::fresh_id_for_each_chunk] && streams_chunks && reply.pieces.size() > 1) {
    reply.violations.emplace_back("the chunks have different ids");
  }
  if (faults[Fault::malformed_on_a_cache_hit] && reply.usage.cached_tokens > 24) {
    reply.violations.emplace_back("the model's name is not a string");
  }
}

} // namespace

Reply generate(const Request& request, const Generation& generation, const Faults& faults) {
  Model model(generation.prompt);
  Sampler sampler(generation.options, generation.entropy, faults);
  TextStream stream(generation.options["stop"], faults);
  bool is_reasoning = thinks(request) && !faults[Fault::no_reasoning_parser];
  int accepted_drafts = 0;
  int position = 0;
  Reply reply{.status = 200, .elapsed = generation.queued + generation.prefill};
  for (; position < generation.limit && reply.finish.empty(); ++position) {
    const Distribution all = logits_at(position, model, request, generation, faults);
    int id = position < std::ssize(generation.forced) ? generation.forced[position] : k_free;
    const int draft = id == k_free && position > 0 ? model.draft() : k_free;
    id = id == k_free ? sampler.choose(all, model.context()) : id;
    id = draft != k_free && faults[Fault::unverified_drafts] ? draft : id;
    accepted_drafts += id == draft && (!faults[Fault::poor_drafts] || position % 2 == 0) ? 1 : 0;
    model.push(id);
    reply.elapsed += generation.per_token * (faults[Fault::stalls_late_in_a_reply] && position > 100 ? 6 : 1);

    if (id != k_eos) {
      reply.ids.push_back(id);
    }
    if (id != k_eos && request.top_logprobs > 0) {
      add_step(step_of(id, all, request.top_logprobs), id == draft, request, faults, reply);
    }
    const bool ends_reasoning = is_reasoning && id == k_end_of_reasoning;
    const bool is_last = id == k_eos || position + 1 == generation.limit;
    const std::string text = as_sent(stream.add(id == k_eos || ends_reasoning ? "" : text_of(id), is_last),
                                     position, request, generation, faults);
    (is_reasoning ? reply.reasoning : reply.text) += text;
    if (request.stream && !text.empty()) {
      reply.pieces.push_back({text, reply.elapsed});
    }
    is_reasoning = is_reasoning && !ends_reasoning;
    reply.finish = id == k_eos || stream.has_stopped() ? "stop" : "";
  }
  reply.finish = reply.finish.empty() ? "length" : reply.finish;
  if (!request.constraints.tools.is_null()) {
    parse_tool_call(faults, reply);
  }
  const Seconds decode = reply.elapsed - generation.queued - generation.prefill;
  reply.usage = {.prompt_tokens = static_cast<int>(generation.prompt.size()),
                 .completion_tokens = position,
                 .cached_tokens = generation.cached,
                 .accepted_drafts = accepted_drafts,
                 .engine_prefill = generation.prefill,
                 .engine_decode = decode * (faults[Fault::inflated_timings] ? 1000 : 1)};
  add_violations(request, faults, reply);
  return reply;
}

} // namespace assay::fake
