#include "checks/common/continuations.hpp"

namespace assay::checks {

namespace {

/// What follows a divergence is wasted, so a restart asks for few tokens.
constexpr int k_tokens_per_restart = 10;

} // namespace

Steps::Steps(const Reply& reply) : all(reply.steps) {
  for (std::size_t i = 0; reply.steps.empty() && i < reply.pieces.size(); ++i) {
    all.push_back({.chosen = {.text = reply.pieces[i].text}});
  }
  const int unlisted_end = reply.finish == "stop" ? 1 : 0;
  one_per_token = std::ssize(all) + unlisted_end >= reply.usage.completion_tokens.value_or(0);
}

bool Steps::is_doubtful(std::size_t i) const {
  const Token& token = all[i].chosen;
  return (token.opaque && !token.id) || (!one_per_token && !is_ascii(token.text));
}

Reply tail_of(const Reply& reply, std::size_t start, int count) {
  const Steps steps(reply);
  Reply tail{.finish = "length"};
  for (std::size_t i = start; i < steps.all.size() && std::ssize(tail.steps) < count; ++i) {
    tail.text += tail.steps.emplace_back(steps.all[i]).chosen.text;
  }
  return tail;
}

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
