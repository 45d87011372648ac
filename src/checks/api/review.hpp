#pragma once

// Checks every stored reply of a step against the invariants, whichever check asked for it.

#include "protocol/episode.hpp"

#include <functional>

namespace assay::checks {

/// Describes one way in which an arm's replies broke one invariant.
struct Violation {
  std::string invariant;
  std::string signature;
  int count = 0;
  /// Names the check that saw it too, if that check judges this invariant and so reports it already.
  std::string reported_by;
  Episode episode; ///< The first probe that showed it, up to the wave that did.
};
ASSAY_RECORD(Violation, invariant, signature, count, reported_by, episode)

struct Review {
  int replies = 0;
  std::vector<Violation> violations;
};
ASSAY_RECORD(Review, replies, violations)

using ProbeVisitor = std::function<void(const std::string& key, const Probe&, const Observation&)>;

/// Answers a probe of `Action::review`. `for_each_probe` visits all that the run has observed, by key.
Observation review(const Probe& probe, const std::function<void(const ProbeVisitor&)>& for_each_probe);

/// Returns the checks that judge this invariant in cases of their own. The first is the main one.
std::vector<std::string> checks_judging(std::string_view invariant);

} // namespace assay::checks
