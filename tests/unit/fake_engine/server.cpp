#include "server.hpp"

#include "model.hpp"
#include "parsing.hpp"
#include "tokenizer.hpp"

#include <algorithm>
#include <utility>

namespace assay::fake {

namespace {

/// Each request is up to this share slower, and by `k_batch_cost` more for each other one in its batch.
constexpr double k_jitter = 0.01;
constexpr double k_batch_cost = 0.1;

/// What a client that hangs up has seen of the reply.
Reply until_hang_up(Reply reply, const RequestTiming& timing) {
  Seconds end = timing.hang_up_after.value_or(reply.elapsed);
  if (timing.hang_up_after_events && *timing.hang_up_after_events <= std::ssize(reply.pieces)) {
    end = std::min(end, reply.pieces.at(*timing.hang_up_after_events - 1).at);
  }
  if (end >= reply.elapsed) {
    return reply;
  }
  Reply seen{.outcome = Outcome::abandoned, .status = reply.status, .elapsed = end};
  for (const Piece& piece : reply.pieces) {
    if (piece.at <= end) {
      seen.text += seen.pieces.emplace_back(piece).text;
    }
  }
  return seen;
}

/// Overwrites the tokens of `prompt` from `first` up to `last` with those of `other`, as far as both reach.
void overwrite(std::vector<int>& prompt, const std::vector<int>& other, std::size_t first, std::size_t last) {
  for (std::size_t i = first; i < std::min({last, prompt.size(), other.size()}); ++i) {
    prompt[i] = other[i];
  }
}

} // namespace

Server::Server(Faults faults, std::uint64_t seed)
    : m_faults(std::move(faults)), m_seed(seed), m_slots(m_faults[Fault::one_at_a_time] ? 1 : k_slots) {}

Generation Server::admit(const Request& request) {
  Generation generation{.prompt = request.ids.empty() ? tokenize(prompt_of(request, m_faults), m_faults)
                                                      : request.ids,
                        .forced = forced_tokens(request, m_faults),
                        .options = Json::object().update(request.options),
                        .entropy = mix(m_seed, ++m_served)};
  std::vector<int>& prompt = generation.prompt;
  if (std::ssize(prompt) >= context()) {
    if (!m_faults[Fault::cuts_long_prompts]) {
      throw Refusal{400, "the prompt exceeds the context size"};
    }
    prompt.erase(prompt.begin() + 1, prompt.end() - (context() / 2));
  }

  int limit = request.overrides["max_completion_tokens"].count().value_or(request.max_tokens);
  limit += m_faults[Fault::one_token_too_many] ? 1 : 0;
  limit = m_faults[Fault::cut_at_128] ? std::min(limit, 128) : limit;
  generation.limit = std::min(limit, context() - static_cast<int>(prompt.size()));

  if (m_faults[Fault::own_temperature] && request.bare && !request.options.has("temperature")) {
    generation.options.set("temperature", 2);
  }
  const Json last_bias = std::exchange(m_last_bias, request.options["logit_bias"]);
  if (m_faults[Fault::bias_outlives_its_request] && m_last_bias.is_null()) {
    generation.options.set("logit_bias", last_bias);
  }
  return generation;
}

void Server::read_prompt(const Request& request, Generation& generation) const {
  std::vector<int>& prompt = generation.prompt;
  generation.cached =
      request.cold && !m_faults[Fault::always_uses_its_cache] ? 0 : m_cache.restore(prompt, m_faults);
  if (m_faults[Fault::tail_tile_misread] && prompt.size() > 384 && prompt.size() <= 392) {
    std::copy_n(prompt.begin(), prompt.size() - 384, prompt.begin() + 384);
  }
  if (m_faults[Fault::distant_context_masked] && prompt.size() > 1024) {
    std::fill(prompt.begin(), prompt.end() - 1024, k_bos);
  }
  if (m_faults[Fault::damaged_weights]) {
    generation.error = 1;
  }
  if ((m_faults[Fault::broken_cache_hit] && generation.cached > 10) ||
      (m_faults[Fault::wears_out] && m_served > 40)) {
    generation.error = k_gross_error;
  }
}

void Server::join_batch(const Batch& others, Generation& generation) const {
  std::vector<int>& prompt = generation.prompt;
  for (const Slot* other : others) {
    if (m_faults[Fault::misread_beside_long_prompt] && other->prompt.size() >= prompt.size() + 256) {
      overwrite(prompt, other->prompt, prompt.size() / 2, prompt.size());
    }
    const std::size_t shared = common_prefix(prompt, other->prompt);
    if (m_faults[Fault::shared_prefix_shares_too_much] && generation.cached > 0 && shared >= 32) {
      overwrite(prompt, other->prompt, shared, shared + 8);
    }
    const std::string text = m_faults[Fault::crossed_markers] ? detokenize(other->prompt) : "";
    if (const std::size_t at = text.find("number is "); at != std::string::npos) {
      generation.forced = encode(text.substr(at + 9, 5));
    }
  }
  if (m_faults[Fault::broken_batch]) {
    generation.error = k_gross_error;
  }
  if (const auto seed = generation.options["seed"].integer(); seed && m_faults[Fault::shared_generator]) {
    generation.options.set("seed", *seed + std::ssize(others));
  }
  generation.limit += m_faults[Fault::one_token_too_many_in_a_batch] ? 1 : 0;
}

/// Returns the effect of the generated fault, if it strikes, and applies what comes before the reply.
std::optional<GeneratedFault::Effect> Server::strike(const Circumstances& now, Generation& generation) const {
  using enum GeneratedFault::Effect;
  constexpr std::ptrdiff_t misread_tokens = 8;
  const std::optional<GeneratedFault>& fault = m_faults.generated;
  if (!fault || !std::ranges::all_of(fault->conditions, [&](const auto& holds) { return holds(now); }) ||
      mix(generation.entropy, 1) % fault->one_in != 0) {
    return std::nullopt;
  }
  if (fault->effect == error) {
    throw Refusal{500, "something went wrong"};
  }
  std::vector<int>& prompt = generation.prompt;
  const std::ptrdiff_t count = std::min(misread_tokens, std::ssize(prompt));
  if (fault->effect == misread_end || fault->effect == misread_start) {
    std::fill_n(fault->effect == misread_end ? prompt.end() - count : prompt.begin(), count, k_bos);
  }
  generation.error = fault->effect == wrong_logits ? k_gross_error : generation.error;
  generation.limit += fault->effect == token_too_many ? 1 : 0;
  return fault->effect;
}

Reply Server::serve(const Request& request, Seconds sent) {
  Generation generation = admit(request);
  if (m_faults[Fault::crashes_near_the_context] && std::ssize(generation.prompt) > context() - 48) {
    return {.outcome = Outcome::crashed, .error = "it ended with exit status 70"};
  }
  const std::vector<int> prompt = generation.prompt;
  read_prompt(request, generation);

  Slot& slot = *std::ranges::min_element(m_slots, {}, &Slot::free_at);
  const Seconds arrival = m_now + sent;
  const Seconds start = std::max(arrival, slot.free_at);
  generation.queued = start - arrival;
  if (m_faults[Fault::queued_requests_lose_sampling] && start > arrival) {
    generation.options = Json::object({{"temperature", 0.8}});
  }
  Batch others;
  for (const Slot& other : m_slots) {
    if (other.free_at > start) {
      others.push_back(&other);
    }
  }
  if (!others.empty()) {
    join_batch(others, generation);
  }
  const auto effect = strike({request, static_cast<int>(prompt.size()), generation.cached,
                              static_cast<int>(others.size()), start > arrival, m_served},
                             generation);
  if (effect == GeneratedFault::Effect::crash) {
    return {.outcome = Outcome::crashed, .error = "it ended with exit status 70"};
  }
  if (effect == GeneratedFault::Effect::hang) {
    return {.outcome = Outcome::hung, .error = "no complete reply in 30 s"};
  }

  generation.path = mix(mix(m_faults[Fault::other_rounding] ? 1 : 0, generation.cached), others.size());
  const double slowness =
      1 + (k_jitter * uniform(generation.entropy, 0)) + (k_batch_cost * static_cast<double>(others.size()));
  generation.prefill = m_faults.size.prefill_per_token *
                       (static_cast<int>(prompt.size()) - generation.cached) * slowness *
                       (m_faults[Fault::slow_prefill] ? 1.5 : 1);
  generation.prefill *= m_faults[Fault::slow_on_long_prompts] && prompt.size() > 400 ? 1.3 : 1;
  generation.per_token = m_faults.size.decode_per_token * slowness * (m_faults[Fault::slow_decode] ? 1.1 : 1);
  generation.per_token *= m_faults[Fault::slow_at_depth] && prompt.size() > 1200 ? 1.25 : 1;
  generation.per_token *= m_faults[Fault::slow_in_a_batch] && !others.empty() ? 1.25 : 1;
  m_last_prompt = static_cast<int>(prompt.size());
  Reply reply = generate(request, generation, m_faults);
  m_cache.store(prompt, reply.ids);
  if (effect == GeneratedFault::Effect::text_lost && reply.text.size() > 4 && is_ascii(reply.text)) {
    reply.text.erase(2, 2);
  }

  if (m_faults[Fault::piece_sent_to_wrong_stream] && others.size() >= 2 && !reply.pieces.empty() &&
      !others[0]->pieces.empty()) {
    reply.text += reply.pieces.emplace_back(Piece{others[0]->pieces.back().text, reply.elapsed}).text;
  }
  const Seconds whole = reply.elapsed;
  reply = until_hang_up(std::move(reply), request.timing);
  const Seconds busy = m_faults[Fault::ignores_hang_ups] ? whole : reply.elapsed;
  // This is summed as the clock will be, so that rounding never leaves a slot busy into the next wave.
  slot = {std::max(start, m_now + (sent + busy)), prompt, reply.pieces};
  return reply;
}

} // namespace assay::fake
