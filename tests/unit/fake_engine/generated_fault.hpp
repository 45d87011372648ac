#pragma once

#include "protocol/request.hpp"

#include <functional>

namespace assay::fake {

/// Describes a generation as it begins.
struct Circumstances {
  const Request& request;
  int length = 0;
  int cached = 0;
  int others = 0; ///< This many other requests share its batch.
  bool waited = false;
  int served = 0;
};

/// A fault that is drawn at random: one to three conditions, a probability, and an effect.
struct GeneratedFault {
  /// `draw_fault` draws all but the last.
  enum class Effect {
    wrong_logits,
    misread_end,
    misread_start,
    error,
    crash,
    token_too_many,
    text_lost,
    hang
  };

  std::string description;
  std::vector<std::function<bool(const Circumstances&)>> conditions;
  std::size_t one_in = 1;
  Effect effect = Effect::error;
};

/// Returns a fault that some valid request can trigger.
GeneratedFault draw_fault(std::uint64_t seed, int number);

} // namespace assay::fake
