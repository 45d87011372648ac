#include "engines/common/rate_estimator.hpp"

namespace assay::engine {

namespace {

constexpr Seconds k_assumed_per_token{0.1};
constexpr double k_timeout_factor = 8;

double prompt_tokens_of(const Request& request) {
  constexpr double bytes_per_token = 3.5;
  std::size_t bytes = request.input.bytes() +
                      (request.constraints.tools.is_null() ? 0 : request.constraints.tools.dump().size());
  for (const std::string& text : request.texts) {
    bytes += text.size();
  }
  // Encoding an image can take as long as reading several times its tokens.
  constexpr std::size_t tokens_per_image = 2000;
  return static_cast<double>(request.ids.size() + (tokens_per_image * request.input.images.size())) +
         (static_cast<double>(bytes) / bytes_per_token);
}

void blend(std::optional<Seconds>& average, Seconds value) {
  average = (0.7 * average.value_or(value)) + (0.3 * value);
}

} // namespace

void RateEstimator::learn(const Reply& reply) {
  const int prompt = reply.usage.prompt_tokens.value_or(0) - reply.usage.cached_tokens.value_or(0);
  const int generated = reply.usage.completion_tokens.value_or(0);
  if (generated >= 4 && prompt <= 4 * generated) {
    blend(m_per_token, reply.elapsed / generated);
  } else if (prompt >= 32 && reply.usage.engine_prefill.value_or(reply.elapsed) > reply.elapsed / 2) {
    blend(m_per_prompt_token, reply.elapsed / prompt);
  }
}

void RateEstimator::assume_mirror() {
  m_per_token = std::chrono::milliseconds(1);
  m_per_prompt_token = std::chrono::microseconds(50);
}

Seconds RateEstimator::estimate(const std::vector<Request>& requests) const {
  const Seconds per_token = m_per_token.value_or(k_assumed_per_token);
  const Seconds per_prompt_token = m_per_prompt_token.value_or(per_token / 4);
  Seconds total{};
  for (const Request& request : requests) {
    if (request.arguments.load) {
      for (const ClientRequest& client : request.arguments.load->clients) {
        total += (prompt_tokens_of({.input = {client.body.dump()}}) * per_prompt_token) +
                 (request.max_tokens * per_token);
      }
      const double prompt =
          prompt_tokens_of({.input = {request.arguments.load->shared + request.input.text()}});
      total +=
          (static_cast<double>(request.texts.size()) *
           ((prompt * per_prompt_token) + (request.max_tokens * per_token))) +
          Seconds(request.arguments.load->schedule.empty() ? 0 : request.arguments.load->schedule.back());
    } else if (request.action == Action::generate || request.action == Action::embed) {
      const int tokens =
          std::min(request.max_tokens, request.timing.hang_up_after_events.value_or(request.max_tokens));
      const Seconds work = (prompt_tokens_of(request) * per_prompt_token) + (tokens * per_token);
      total += std::min(work, request.timing.hang_up_after.value_or(work));
    }
  }
  return total;
}

Seconds RateEstimator::timeout_for(const std::vector<Request>& requests, Seconds least) const {
  return least + (k_timeout_factor * estimate(requests));
}

} // namespace assay::engine
