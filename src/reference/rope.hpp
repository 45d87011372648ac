#pragma once

#include <optional>
#include <vector>

namespace assay::reference {

/// How positions turn a head's pairs of values.
struct Rope {
  enum class Scaling { none, linear, llama3, yarn };

  double base = 0;
  double share = 1; ///< Of the head, from its start, that turns.
  bool proportional =
      false;             ///< The pairs and frequencies are the whole head's, and the slow ones stay still.
  bool adjacent = false; ///< A pair is two neighbours, and not one value of each half.
  bool is_main = true;   ///< False for the separate one of sliding layers.

  Scaling scaling = Scaling::none;
  double factor = 1;
  double original_context = 0;
  double slow_turns = 1;  ///< A pair that turns less in the original context is slowed by the whole factor.
  double fast_turns = 32; ///< One that turns more is left alone.
  bool truncates = true;
  std::optional<double> stated_magnitude;
  std::vector<double> divisors; ///< Of each frequency, where the file has them as a tensor.

  /// In radians a position, for each pair.
  std::vector<double> frequencies(int head_size) const;

  /// What turning also multiplies by.
  double magnitude() const;

  bool operator==(const Rope&) const = default;
};

} // namespace assay::reference
