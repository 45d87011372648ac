#pragma once

// If two builds of an engine compute bit-identical results, noise explains no difference between their
// replies.

#include "oracle/finding.hpp"
#include "oracle/trace.hpp"

namespace assay::oracle {

/// Describes what is unusual about a request, which decides what can be concluded from a difference.
enum class VariantKind {
  prompt,  ///< What it reads is compared, and its first distribution.
  greedy,  ///< Its text is compared too.
  drawn,   ///< So is its text, if both arms draw alike from one seed.
  invalid, ///< Only whether it is refused.
};

/// Holds the replies of two arms to one unusual request.
struct VariantPair {
  std::string name;
  VariantKind kind;
  Trace trace;

  /// Returns the shift at the first position. Only there is the context surely the same, whatever was
  /// sampled.
  std::optional<double> first_shift() const {
    return trace.positions.empty() ? std::nullopt : trace.positions[0].shift;
  }

  bool has_same_numbers() const { return first_shift() && std::ranges::max(trace.shifts()) == 0; }
};

/// Fails if the arms treat any of the requests differently. The first pair of each kind is that kind's
/// control.
Finding judge_variants(const std::vector<VariantPair>& pairings);

} // namespace assay::oracle
