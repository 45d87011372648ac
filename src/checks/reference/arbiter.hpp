#pragma once

// Where parity finds two arms apart, the reference says which is nearer.

#include "checks/common/noise.hpp"
#include "checks/reference/client.hpp"

namespace assay::checks {

constexpr const char* k_reference_nearer = "reference.nearer";

/// How far each arm lies from the reference at one position of a trace.
struct Ruling {
  std::size_t position = 0; ///< As `Position::index`.
  std::optional<double> base;
  std::optional<double> other;
  std::optional<double>
      preference; ///< In nats, of the other arm's token over the baseline's, where they differ.
};

/// By the trace's place among all.
using Rulings = std::map<std::size_t, std::vector<Ruling>>;

/// Adds what the rulings say to parity's own row, which passes as `fixed` if the arms differ because the new
/// one is more right and `may_fix`. Returns the row of `reference.nearer`.
Row arbitrate(const Rulings& rulings, Row& answers, bool may_fix);

class Arbiter {
public:
  Arbiter(Context& context, const Arm& base, const Arm& candidate)
      : m_context(context), m_base(base), m_candidate(candidate), m_client(context, base) {}

  /// Hears the traces from `first` on.
  Task<bool> hear(const std::vector<Trace>& traces, std::size_t first);

  /// The exact reference against the rounded one. Empty where the baseline shows that it rounds far less.
  Control envelope() const;

  /// As `arbitrate`, or the skip that says why it could not.
  Row rule(Row& answers, bool may_fix) const;

private:
  Task<bool> hear_by_oracle(const std::vector<Trace>& traces, std::size_t first);
  Task<bool> hear_by_stand_in(const std::vector<Trace>& traces, std::size_t first);
  void record(const Passage& passage, const Trace& trace);

  Context& m_context;
  const Arm& m_base;
  const Arm& m_candidate;
  ReferenceClient m_client;
  std::optional<Finding> m_absence;
  Rulings m_rulings;
  Control m_envelope{"the reference's envelope"};
};

} // namespace assay::checks
