#include "checks/common/continuations.hpp"

namespace assay::checks {

namespace {

/// What follows a divergence is wasted, so a restart asks for few tokens.
constexpr int k_tokens_per_restart = 10;

} // namespace

Continuations::Continuations(const Arm& arm, Request request, const Reply& reply)
    : m_arm(arm), m_request(std::move(request)), m_steps(reply) {
  m_request.cold = false;
}

Task<bool> Continuations::prepare(Context& context) {
  if (m_request.input.is_chat() && m_arm.renders && m_arm.raw.works) {
    const Request render{.action = Action::render, .input = m_request.input};
    m_request.input = {(co_await context.ask(m_arm.name, render)).text};
  }
  const bool have_ids =
      std::ranges::all_of(m_steps.all, [](const Step& step) { return step.chosen.id.has_value(); });
  if (m_arm.token_ids && have_ids && m_steps.one_per_token && !m_request.input.is_chat()) {
    const Request tokenize{.action = Action::tokenize, .input = m_request.input};
    m_request.ids = (co_await context.ask(m_arm.name, tokenize)).ids;
  }
  co_return !m_request.input.text().empty();
}

Request Continuations::at(std::size_t start) const {
  Request request = m_request;
  const auto left = static_cast<int>(end() - start);
  request.max_tokens = std::min(left, k_tokens_per_restart);
  if (request.ids.empty()) {
    if (request.input.is_chat()) {
      request.input.messages.push_back({"assistant", ""});
    }
    std::string& text =
        request.input.is_chat() ? request.input.messages.back().content : request.input.prompt;
    for (std::size_t i = 0; i < start; ++i) {
      text += m_steps.all[i].chosen.text;
    }
    return request;
  }
  for (std::size_t i = 0; i < start; ++i) {
    request.ids.push_back(*m_steps.all[i].chosen.id);
  }
  // The last token is never fed back. Forcing stops short of part of a character, on which llama-server
  // aborts.
  for (std::size_t i = start; m_arm.forcing && i + 1 < end() && !m_steps.all[i].chosen.opaque; ++i) {
    request.constraints.forced_ids.push_back(*m_steps.all[i].chosen.id);
  }
  if (!request.constraints.forced_ids.empty()) {
    request.max_tokens = static_cast<int>(request.constraints.forced_ids.size()) + 1;
  }
  return request;
}

} // namespace assay::checks
