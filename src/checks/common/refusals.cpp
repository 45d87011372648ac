#include "checks/common/refusals.hpp"

#include "base/text.hpp"

namespace assay::checks {

namespace {

constexpr int k_too_many_requests = 429;
/// An engine that does not report its context is assumed to have this much.
constexpr int k_least_context = 512;

/// A server that only speaks OpenAI's protocol does not say which features it has.
bool is_known_engine(const Arm& arm) {
  return arm.facts.engine != "openai";
}

/// A chat template may refuse a system message, or roles out of turn.
bool is_plain_chat(const Prompt& prompt) {
  for (std::size_t i = 0; i < prompt.messages.size(); ++i) {
    if (prompt.messages[i].role != (i % 2 == 0 ? "user" : "assistant") ||
        prompt.messages[i].content.empty()) {
      return false;
    }
  }
  return prompt.messages.size() % 2 == 1;
}

bool has_route_for(const Arm& arm, const Request& request, const Reply& reply) {
  if (!request.input.is_chat()) {
    return arm.raw.works || is_known_engine(arm);
  }
  const bool lacks_template = !arm.chat.works && contains(lower(reply.error), "template");
  return is_plain_chat(request.input) && !lacks_template;
}

bool has_features_for(const Arm& arm, const Request& request) {
  return request.overrides.is_null() && request.constraints.tool_choice.is_null() &&
         (request.constraints.tools.is_null() || arm.facts.takes_tools == true) &&
         (request.constraints.schema.is_null() || is_known_engine(arm)) &&
         (request.constraints.grammar.empty() || arm.facts.takes_grammars) &&
         (request.input.images.empty() || arm.sees) &&
         (request.top_logprobs == 0 ||
          (!request.stream && request.top_logprobs <= arm.mode(request.input).first_top_logprobs));
}

/// Text has no more tokens than bytes. A longer request that is refused may simply not fit.
bool surely_fits(const Arm& arm, const Request& request) {
  const std::size_t most = request.input.bytes() + request.ids.size() + request.max_tokens;
  return std::cmp_less(most, arm.facts.context.value_or(k_least_context));
}

} // namespace

bool is_wrongly_refused(const Arm& arm, const Request& request, const Reply& reply) {
  return reply.declined() && reply.status != k_too_many_requests && !reply.overflowed() &&
         request.action == Action::generate && surely_fits(arm, request) &&
         has_route_for(arm, request, reply) && has_features_for(arm, request);
}

} // namespace assay::checks
