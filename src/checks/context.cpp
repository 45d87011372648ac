#include "checks/context.hpp"

namespace assay::checks {

Observation Context::Awaiter::await_resume() const {
  if (const auto* unanswered = std::get_if<Unanswered>(&context.m_answer)) {
    throw Unanswered(*unanswered);
  }
  auto& observation = std::get<Observation>(context.m_answer);
  context.m_time_left = observation.time_left;
  context.m_time_used += observation.took;
  return std::move(observation);
}

stats::Random Context::random(std::string_view purpose) const {
  return {static_cast<std::uint64_t>(m_plan.seed), purpose};
}

bool Context::may_disrupt(std::string_view arm) const {
  return m_plan.disruptive || m_plan.arm(arm).url.empty();
}

Context::Awaiter Context::observe(Probe probe) {
  m_pending = std::move(probe);
  m_pending.shared = m_sharing;
  return {*this};
}

Task<Reply> Context::ask(std::string arm, Request request) {
  Observation observation = co_await observe(Probe::in_turn(arm, {std::move(request)}));
  co_return std::move(observation.replies.at(0));
}

void Context::answer(Answer answer) {
  m_answer = std::move(answer);
  m_waiting.resume();
}

void Context::offer_chart(const std::function<Json()>& make) const {
  if (on_chart) {
    on_chart(make());
  }
}

} // namespace assay::checks
