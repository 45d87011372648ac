#include "checks/reference/arbiter.hpp"

#include "checks/common/divergence.hpp"
#include "checks/reference/distance.hpp"

namespace assay::checks {

namespace {

bool same_weights(const Weights& a, const Weights& b) {
  return a.altered_by == b.altered_by &&
         (a.sha256.empty() || b.sha256.empty() ? a.local == b.local : a.sha256 == b.sha256);
}

} // namespace

Task<bool> Arbiter::hear(const std::vector<Trace>& traces, std::size_t first) {
  try {
    if (!m_absence) {
      Task<bool> hearing = m_context.item().reference.empty() ? hear_by_oracle(traces, first)
                                                              : hear_by_stand_in(traces, first);
      co_await hearing;
    }
  } catch (const Finding& early) {
    m_absence = early;
  }
  co_return !m_absence;
}

Task<bool> Arbiter::hear_by_oracle(const std::vector<Trace>& traces, std::size_t first) {
  if (!same_weights(m_base.facts.weights, m_candidate.facts.weights)) {
    throw skipped("not_applicable", "the arms loaded different weights, so no one reference serves both");
  }
  co_await m_client.open();
  Passages passages;
  for (std::size_t number = first; number < traces.size(); ++number) {
    const Trace& trace = traces[number];
    if (trace.positions.empty() || !trace.prompt.images.empty() ||
        (trace.prompt.is_chat() && !m_base.renders)) {
      continue;
    }
    Passage passage = Passage::of(trace.prompt.prompt, trace.base);
    if (trace.prompt.is_chat()) {
      const Request render{.action = Action::render, .input = trace.prompt};
      const bool is_recorded = !m_context.plan().arm(m_base.name).recording.empty();
      passage.prompt = (co_await m_context.ask(is_recorded ? m_candidate.name : m_base.name, render)).text;
      passage.is_rendered = true;
    }
    passage.number = number;
    passage.rival_steps.resize(passage.steps.size());
    for (const Position& position : trace.positions) {
      if (position.index < passage.steps.size()) {
        passage.rival_steps[position.index] = position.other;
      }
    }
    passages.push_back(std::move(passage));
  }
  for (const Passage& passage : co_await m_client.score(std::move(passages))) {
    record(passage, traces[passage.number]);
  }
  co_return true;
}

void Arbiter::record(const Passage& passage, const Trace& trace) {
  Trace& rounding = m_envelope.traces.emplace_back(Trace{trace.prompt});
  for (const Position& position : trace.positions) {
    const std::size_t i = position.index;
    if (i >= passage.steps.size()) {
      break;
    }
    const Step& base = passage.steps[i];
    const Step& other = passage.rival_steps[i];
    const Step exact = passage.as_in(passage.exact, i, base);
    Ruling ruling{i, divergence(exact, base), divergence(passage.as_in(passage.exact, i, other), other)};
    if (position.flipped && other.chosen.id) {
      ruling.preference =
          passage.logprob(passage.exact, i, other.chosen) - passage.logprob(passage.exact, i, base.chosen);
    }
    m_rulings[passage.number].push_back(ruling);
    rounding.positions.push_back(
        {.index = i, .shift = divergence(exact, passage.as_in(passage.rounded, i, base))});
  }
}

Task<bool> Arbiter::hear_by_stand_in(const std::vector<Trace>& traces, std::size_t first) {
  const Arm trusted = co_await probe_capabilities(m_context, m_context.item().reference);
  for (std::size_t number = first; number < traces.size(); ++number) {
    const Trace& trace = traces[number];
    if (trace.positions.empty()) {
      continue;
    }
    m_context.activity = {"asking " + trusted.name, number - first, traces.size() - first};
    const auto tokens = static_cast<int>(Steps(trace.base).all.size());
    const Request request = traced_request(trace.prompt, tokens, trusted.mode(trace.prompt).top_logprobs);
    const Trace own = co_await follow(m_context, trusted, request, trace.base);
    for (const Position& position : trace.positions) {
      if (const auto seen = std::ranges::find(own.positions, position.index, &Position::index);
          seen != own.positions.end()) {
        const Step& truth = seen->other;
        const auto behind = gap_to(truth, position.other.chosen);
        m_rulings[number].push_back(
            {position.index, divergence(truth, position.base), divergence(truth, position.other),
             position.flipped && behind ? std::optional(*gap_to(truth, position.base.chosen) - *behind)
                                        : std::nullopt});
      }
    }
  }
  co_return true;
}

Control Arbiter::envelope() const {
  stats::Sample distances;
  for (const auto& [number, rulings] : m_rulings) {
    stats::Sample own;
    for (const Ruling& ruling : rulings) {
      if (ruling.base) {
        own.push_back(*ruling.base);
      }
    }
    if (!own.empty()) {
      distances.push_back(stats::mean(own));
    }
  }
  const bool rounds_so =
      !distances.empty() && m_envelope.level() < k_envelopes_allowed * stats::median(distances);
  return rounds_so ? m_envelope : Control{m_envelope.name};
}

Row Arbiter::rule(Row& answers, bool may_fix) const {
  if (m_rulings.empty() && m_absence) {
    return {.id = k_reference_nearer,
            .status = m_absence->status,
            .reason = m_absence->reason,
            .summary = m_absence->summary};
  }
  return arbitrate(m_rulings, answers, may_fix);
}

} // namespace assay::checks
