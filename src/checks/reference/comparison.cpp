#include "checks/reference/comparison.hpp"

#include "checks/reference/distance.hpp"
#include "oracle/divergence.hpp"

namespace assay::checks {

namespace {

bool same_weights(const Weights& a, const Weights& b) {
  return a.altered_by == b.altered_by &&
         (a.sha256.empty() || b.sha256.empty() ? a.local == b.local : a.sha256 == b.sha256);
}

} // namespace

Task<bool> ReferenceComparison::add_traces(const std::vector<Trace>& traces, std::size_t first) {
  try {
    if (!m_unavailable) {
      Task<bool> scoring = m_context.item().reference.empty() ? score_with_reference(traces, first)
                                                              : score_with_trusted_arm(traces, first);
      co_await scoring;
    }
  } catch (const Finding& early) {
    m_unavailable = early;
  }
  co_return !m_unavailable;
}

Task<bool> ReferenceComparison::score_with_reference(const std::vector<Trace>& traces, std::size_t first) {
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
    passage.other_steps.resize(passage.steps.size());
    for (const Position& position : trace.positions) {
      if (position.index < passage.steps.size()) {
        passage.other_steps[position.index] = position.other;
      }
    }
    passages.push_back(std::move(passage));
  }
  for (const Passage& passage : co_await m_client.score(std::move(passages))) {
    record(passage, traces[passage.number]);
  }
  co_return true;
}

void ReferenceComparison::record(const Passage& passage, const Trace& trace) {
  Trace& rounding = m_envelope.traces.emplace_back(Trace{trace.prompt});
  for (const Position& position : trace.positions) {
    const std::size_t i = position.index;
    if (i >= passage.steps.size()) {
      break;
    }
    const Step& base = passage.steps[i];
    const Step& other = passage.other_steps[i];
    const Step exact = passage.as_in(passage.exact, i, base);
    PositionDistance at_position{i, divergence(exact, base),
                                 divergence(passage.as_in(passage.exact, i, other), other)};
    if (position.flipped && other.chosen.id) {
      at_position.preference =
          passage.logprob(passage.exact, i, other.chosen) - passage.logprob(passage.exact, i, base.chosen);
    }
    m_distances[passage.number].push_back(at_position);
    rounding.positions.push_back(
        {.index = i, .shift = divergence(exact, passage.as_in(passage.rounded, i, base))});
  }
}

Task<bool> ReferenceComparison::score_with_trusted_arm(const std::vector<Trace>& traces, std::size_t first) {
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
        m_distances[number].push_back(
            {position.index, divergence(truth, position.base), divergence(truth, position.other),
             position.flipped && behind ? std::optional(*gap_to(truth, position.base.chosen) - *behind)
                                        : std::nullopt});
      }
    }
  }
  co_return true;
}

Control ReferenceComparison::envelope() const {
  stats::Sample distances;
  for (const auto& [number, position_distances] : m_distances) {
    stats::Sample own;
    for (const PositionDistance& at_position : position_distances) {
      if (at_position.base) {
        own.push_back(*at_position.base);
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

Row ReferenceComparison::judge(Row& answers, bool may_fix) const {
  if (m_distances.empty() && m_unavailable) {
    return {.id = k_reference_nearer,
            .status = m_unavailable->status,
            .reason = m_unavailable->reason,
            .summary = m_unavailable->summary};
  }
  return judge_nearer(m_distances, answers, may_fix);
}

} // namespace assay::checks
