#include "engine.hpp"

#include "model.hpp"
#include "parsing.hpp"
#include "sampler.hpp"
#include "tokenizer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace assay::fake {

Facts Engine::facts() const {
  const bool is_replaced = m_faults[Fault::replaced_while_running] && m_server.served() > 0;
  const std::vector<std::string> options(k_options.begin(), k_options.end());
  Identity identity{.devices = {m_faults[Fault::falls_back_to_the_cpu] ? "cpu" : "cuda"}};
  if (m_faults[Fault::asks_for_99_layers] || m_faults[Fault::asks_for_few_layers]) {
    identity.readings["settings"].value =
        Json::object({{"gpu_layers", m_faults[Fault::asks_for_few_layers] ? "4" : "99"}});
  }
  return {.engine = "fake",
          .version = is_replaced ? "2" : "1",
          .model = "toy",
          .weights = {.name = "toy", .local = "toy"},
          .launched = true,
          .identity = identity,
          .takes_grammars = true,
          .takes_tools = true,
          .reasons = true,
          .sees = false,
          .surfaces = {"native raw", "openai raw", "openai chat"},
          .native_options = options,
          .openai_options = options,
          .max_top_logprobs = 10,
          .context = m_server.context(),
          .slots = k_slots,
          .has_experts = false,
          .chat_template = "<|role|>content</s><|assistant|><think></think>",
          .adds_bos = true,
          .bos = text_of(k_bos),
          .eos_id = k_eos,
          .special_tokens = {k_special_tokens.begin(), k_special_tokens.end() - 1},
          .asked_context = m_faults.size.context,
          .asked_slots = k_slots,
          .asked_sampling = Json::object({{"temperature", 0}})};
}

Reply Engine::embed(const Request& request) const {
  Reply reply{.status = 200};
  for (std::string text : request.texts) {
    if (m_faults[Fault::crashes_on_long_input] && text.size() > 600) {
      return {.outcome = Outcome::crashed, .error = "it ended with exit status 70"};
    }
    if (m_faults[Fault::upper_case_unknown] && text == upper(text) && text != lower(text)) {
      text = "?";
    }
    if (m_faults[Fault::loses_the_last_word]) {
      text.resize(std::min(text.size(), text.rfind(' ')));
    }
    reply.embeddings.push_back(Model(tokenize(text, m_faults)).embedding());
  }
  if (m_faults[Fault::reversed_embeddings]) {
    std::ranges::reverse(reply.embeddings);
  }
  return reply;
}

/// Each of the load's clients sends its next request when its last one ends.
Reply Engine::carry_load(const Request& request) {
  const Load& load = *request.arguments.load;
  std::vector<Seconds> clients(load.concurrency);
  LoadResult result;
  for (const std::string& opening : request.texts) {
    Request one = request;
    one.input = {load.shared + opening + request.input.text()};
    one.stream = true;
    Seconds& client = *std::ranges::min_element(clients);
    const Reply reply = m_server.serve(one, client);
    if (reply.pieces.empty()) {
      return reply;
    }
    client += reply.elapsed;
    result.timings.push_back({.first = reply.pieces.at(0).at,
                              .last = reply.pieces.back().at,
                              .end = reply.elapsed,
                              .events = static_cast<int>(reply.pieces.size()),
                              .first_events = 1,
                              .tokens = *reply.usage.completion_tokens,
                              .prompt_tokens = reply.usage.prompt_tokens,
                              .cached_tokens = reply.usage.cached_tokens});
  }
  result.span = std::ranges::max(clients);
  return {.status = 200, .load = result, .elapsed = result.span};
}

Footprint Engine::footprint() const {
  constexpr std::int64_t mebibyte = 1 << 20;
  const std::int64_t own =
      mebibyte * (100 + (m_faults[Fault::leaks_memory] ? m_server.served() : 0) +
                  (m_faults[Fault::larger_buffers] ? 300 : 0) +
                  (m_faults[Fault::memory_for_each_token] ? m_server.last_prompt() / 12 : 0));
  // Two launches of one engine seldom hold exactly as much of a GPU.
  const std::int64_t on_gpu = mebibyte * (1000 - (m_faults[Fault::asks_for_99_layers] ? 2 : 0) -
                                          (m_faults[Fault::asks_for_few_layers] ? 300 : 0));
  return {.own = own,
          .resident = own + (mebibyte * (m_faults[Fault::more_mapped_files] ? 900 : 400)),
          .gpus = {on_gpu},
          .load_time = Seconds(m_faults[Fault::slow_to_load] ? 20 : 5)};
}

Reply Engine::act(const Request& request, Seconds sent) {
  switch (request.action) {
  case Action::generate:
    return request.route > Route::openai ? Reply{.outcome = Outcome::unsupported}
                                         : m_server.serve(request, sent);
  case Action::load:
    return carry_load(request);
  case Action::embed:
    return embed(request);
  case Action::tokenize:
    return {.status = 200, .ids = tokenize(request.input.prompt, m_faults)};
  case Action::detokenize:
    return {.status = 200, .text = detokenize(request.ids, m_faults)};
  case Action::render:
    return {.status = 200, .text = prompt_of(request, m_faults)};
  case Action::describe:
  case Action::inspect:
    return {.inspection = {.facts = facts(), .footprint = footprint()}};
  case Action::memory:
    return {.inspection = {.memory_bytes = footprint().own, .footprint = footprint()}};
  case Action::watch:
    return m_faults[Fault::has_another_client] ? Reply{.inspection = {.signs = {"a slot is busy"}}} : Reply();
  case Action::log:
    return {.text = m_faults[Fault::falls_back_to_the_cpu] ? "using the CPU\n" : "using the GPU\n"};
  default:
    return {.outcome = Outcome::unsupported};
  }
}

std::vector<Reply> Engine::answer(const std::vector<Request>& wave, Seconds& clock) {
  const auto delay = [&](std::size_t i) { return wave[i].timing.delay.value_or(Seconds()); };
  std::vector<std::size_t> order(wave.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(delay(i), i); });

  std::vector<Reply> replies(wave.size());
  Seconds took{};
  for (const std::size_t i : order) {
    try {
      replies[i] = act(wave[i], delay(i));
    } catch (const Refusal& refusal) {
      replies[i] = {.outcome = Outcome::refused,
                    .status = m_faults[Fault::bad_requests_as_500] ? 500 : refusal.status,
                    .error = refusal.message};
    }
    replies[i].sent = delay(i);
    took = std::max(took, replies[i].sent + replies[i].elapsed);
  }
  // A stream is over before a later request is served, so its wait for that one is put in afterwards.
  if (m_faults[Fault::stalled_by_prompts] && wave.size() == 2 && delay(1) > delay(0)) {
    for (Piece& piece : replies[0].pieces) {
      piece.at += piece.at > delay(1) ? replies[1].elapsed : Seconds();
    }
  }
  m_server.advance(took);
  clock += took;
  return replies;
}

Reply answer_as_host(const Request& request, const Faults& faults) {
  if (request.action == Action::execute) {
    return {.process = {.exit_status = faults[Fault::commands_fail] ? 1 : 0}};
  }
  const reference::Question& question = request.arguments.question.value();
  reference::Answer answer{
      .refusal = question.texts.empty() ? "the architecture is not known" : "",
      .tokenization = {
          .bos = k_bos, .adds_bos = true, .bos_is_stated = true, .unlisted = {k_special_tokens.back()}}};
  for (const std::string& text : question.texts) {
    answer.tokenization.texts.push_back(tokenize(text));
  }
  return {.consulted = answer};
}

} // namespace assay::fake
