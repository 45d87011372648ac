#pragma once

// The rounds and heavy use time the same kind of request.

#include "checks/common/capabilities.hpp"

namespace assay::checks {

/// A prompt that ends with this gets a long reply, even from an engine that ignores `ignore_eos`.
constexpr const char* k_story_request = ". Tell a long story. Once upon a time";

/// An attached server cannot be frozen, and its threads spin for 200 ms after a request.
constexpr Seconds k_attached_pause{0.25};

/// Returns a streamed request for this many tokens, in a form that both arms take.
inline Request timed_request(const Arm& base, const Arm& own, std::string text, int tokens) {
  return {.input = base.raw.works && own.raw.works ? Prompt{std::move(text)} : chat_prompt(std::move(text)),
          .max_tokens = tokens,
          .stream = true,
          .options = Json::object({{"ignore_eos", true}})};
}

} // namespace assay::checks
