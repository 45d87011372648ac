#pragma once

#include "checks/common/capabilities.hpp"
#include "checks/search/turn_format.hpp"
#include "generate/episodes/spec.hpp"
#include "model/mirror/tokens.hpp"

#include <set>

namespace assay::checks {

/// An ability is something that an arm may lack, so that episodes must do without it.
enum class Ability {
  mirror,
  rendering,
  reading_back,
  tools,
  calls,
  several_calls,
  text_beside_calls,
  reasoning,
  tool_choice,
  formats,
  bare_json, ///< Its grammar lets a reply be JSON alone, with no fence around it.

  logprobs,
  streamed_logprobs,
  slot_operations,
  unloading,
  reuse,
  keeping_displaced_prompts
};
ASSAY_NAMES(Ability, "an exact mirror", "rendering", "reading back", "tools", "calls", "several calls",
            "text beside calls", "reasoning", "tool_choice", "formats", "bare JSON", "logprobs",
            "streamed logprobs", "slot operations", "unloading", "reuse of prompts",
            "keeping displaced prompts")

/// Describes what follows the last user message in a prompt.
struct PromptEnd {
  int tokens = 0;
  ReasoningState reasoning = ReasoningState::closed;
};

/// A target is an arm, with what a search has learnt of it. That is its twin if it has one.
struct Target {
  Arm arm;
  std::string why_no_mirror;
  model::Mirror mirror;
  std::optional<model::MirrorTokens> tokens; ///< It is absent if the arm runs a real model.
  std::vector<Api> apis;
  std::set<Ability> abilities;
  TurnFormat format;
  /// The key is the switch for thinking, and whether tools are offered.
  std::map<std::pair<std::optional<bool>, bool>, PromptEnd> prompt_ends;
  int template_tokens = 0;            ///< The template adds about this many to a chat with tools.
  std::set<std::string> hidden_kinds; ///< The template leaves these kinds of `PromptPart` out.
  Seconds prefill_time{};             ///< It takes this long to read a window of the mirror.
  Seconds decode_time{};              ///< It takes this long to say a few tokens after a cached prompt.

  bool can(Ability ability) const { return abilities.contains(ability); }

  /// Every other chat route is held against this one.
  Api main_api() const { return has(apis, Api::native_chat) ? Api::native_chat : Api::chat; }

  /// Returns the request that shows the prompt of a chat: the engine's rendering, or else the mirror's
  /// reading of its end.
  Request showing(Request chat) const;

  /// Returns the prompt in the reply to such a request. It is empty if there is none.
  std::string prompt_in(const Reply& reply) const;

  /// Returns the sample conversation in which the assistant takes this turn.
  Request sample_of(const TurnSpec& turn) const;
};

/// Chooses between the arm and its twin, and learns what it can do. Throws Unanswered.
Task<Target> calibrate(Context& context, std::string arm);

} // namespace assay::checks
