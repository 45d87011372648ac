#pragma once

// The same prompt gives the same distribution by any path: cached, batched, streamed, drafted or on another
// route.

#include "oracle/finding.hpp"
#include "oracle/noise.hpp"
#include "protocol/parity_rule.hpp"

namespace assay {

/// Names two paths to one reply, and says what a difference between them would suggest.
struct Paths {
  std::string trusted;
  std::string tested;
  std::string cause;
  std::string reason = "other_text"; ///< The reason that a failure has when only the text differs.
};

namespace oracle {

struct Tolerance {
  ParityRule rule = ParityRule::noise;
  double shift = k_least_shift_limit; ///< The mean shift that noise explains, in nats.
  bool may_have_experts = false;
};

/// Judges two greedy replies by their distributions, and by their text where that says more.
Finding same_distribution(const Trace& trace, const Paths& paths, Tolerance tolerance);

/// Judges two replies that took the same arithmetic, so that not a byte may differ.
Finding same_text(const Reply& trusted, const Reply& tested, const Paths& paths);

/// True if the texts differ, and the trusted reply has a near tie where they part.
bool parts_at_near_tie(const Reply& trusted, const Reply& tested);

/// Judges two replies by their text, leaving aside white space at the ends and broken characters.
/// `tie_explains` says that they part at a near tie, on an engine that does not repeat itself.
Finding same_wording(const Reply& trusted, const Reply& tested, const Paths& paths, bool tie_explains);

/// Judges many short traces of one long reply. Among hundreds of positions some lie far out in the noise, so
/// a single shift counts only if it is gross. The median of a stretch is steady, and is held far closer.
class DriftMonitor {
public:
  static constexpr std::size_t k_stretch = 48;

  explicit DriftMonitor(double shift_limit) : m_limit(shift_limit) {}

  /// Returns what is wrong with the trace, or with the stretch that it ends.
  std::optional<std::string> add(const Trace& trace);

  /// How many of the traces had log-probabilities to compare.
  std::size_t compared() const { return m_compared; }

private:
  double m_limit;
  std::vector<double> m_recent;
  std::size_t m_compared = 0;
};

} // namespace oracle

} // namespace assay
