#pragma once

// When parity finds that two arms differ, this says which is nearer to the reference.

#include "checks/common/controls.hpp"
#include "checks/reference/client.hpp"

namespace assay::checks {

constexpr const char* k_reference_nearer = "reference.nearer";

/// How far each arm lies from the reference at one position of a trace.
struct PositionDistance {
  std::size_t position = 0; ///< This equals `Position::index`.
  std::optional<double> base;
  std::optional<double> other;
  std::optional<double>
      preference; ///< Where the tokens differ, the reference prefers the other arm's by this many nats.
};

/// The key is the trace's index.
using TraceDistances = std::map<std::size_t, std::vector<PositionDistance>>;

/// Adds the distances to parity's own row. With `may_fix`, that row passes as `fixed` if the arms differ
/// because the new one is more accurate. Returns the row of `reference.nearer`.
Row judge_nearer(const TraceDistances& position_distances, Row& answers, bool may_fix);

class ReferenceComparison {
public:
  ReferenceComparison(Context& context, const Arm& base, const Arm& candidate)
      : m_context(context), m_base(base), m_candidate(candidate), m_client(context, base) {}

  /// Scores the traces from `first` on. Returns false if no reference is available.
  Task<bool> add_traces(const std::vector<Trace>& traces, std::size_t first);

  /// Returns the exact reference against the rounded one, as a control. It is empty if the baseline rounds
  /// far less.
  Control envelope() const;

  /// Returns the row of `judge_nearer`, or a skip that says why no reference was available.
  Row judge(Row& answers, bool may_fix) const;

private:
  Task<bool> score_with_reference(const std::vector<Trace>& traces, std::size_t first);
  Task<bool> score_with_trusted_arm(const std::vector<Trace>& traces, std::size_t first);
  void record(const Passage& passage, const Trace& trace);

  Context& m_context;
  const Arm& m_base;
  const Arm& m_candidate;
  ReferenceClient m_client;
  std::optional<Finding> m_unavailable;
  TraceDistances m_distances;
  Control m_envelope{"the reference's envelope"};
};

} // namespace assay::checks
