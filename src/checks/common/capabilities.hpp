#pragma once

#include "checks/context.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Records what an arm supports for one kind of prompt, raw or chat.
struct Mode {
  bool works = false;
  int top_logprobs = 0;       ///< How many usable ones it gives at each position.
  int first_top_logprobs = 0; ///< The same for a reply of one token, which speculation leaves alone.
};

/// Holds an arm's facts and the capabilities that probing found.
struct Arm {
  std::string name;
  Facts facts;
  Mode raw;
  Mode chat;
  bool token_ids = false;    ///< It tokenizes, and takes a prompt of ids.
  bool forcing = false;      ///< It generates given ids, and reports the unforced distributions.
  bool renders = false;      ///< It shows a chat's prompt.
  bool cache_counts = false; ///< It says how much of a prompt came from its cache.
  bool sees = false;         ///< It takes images.
  bool reasoned = false;     ///< It gave reasoning unasked.
  Request first_request;     ///< The run's first that it answered.
  Reply first_reply;
  Seconds load_time{};
  std::optional<Footprint> footprint; ///< It was read when the arm was first loaded.
  Seconds per_token{};                ///< Roughly: a short reply's time over its tokens.

  /// True if it is a command that loads its model for each request.
  bool is_program() const { return facts.engine == k_generator_engine || facts.engine == k_benchmark_engine; }
  const Mode& mode(const Prompt& prompt) const { return prompt.is_chat() ? chat : raw; }

  /// `text` as a raw prompt if the arm takes those, else as a chat.
  Prompt prompt(std::string text) const;
};

/// Starts the arm and reads its facts, without asking it anything else. Throws Unanswered if it runs the
/// mirror and the check needs a real model.
Task<Arm> describe(Context& context, std::string name);

/// Describes the arm's twin. Returns nothing if it has none that runs the mirror, and then says why in
/// `reason`.
Task<std::optional<Arm>> describe_twin(Context& context, std::string name, std::string* reason = nullptr);

/// Returns the name of the arm's twin if that answers all that the step asks, and otherwise the arm's own.
Task<std::string> arm_in_use(Context& context, std::string name);

/// Probes the arm's capabilities. This happens once per run, however many checks ask.
Task<Arm> probe_capabilities(Context& context, std::string name);

/// Calls `describe`, or `probe_capabilities` if only that can tell whether the arm takes images.
Task<Arm> probe_vision(Context& context, std::string name);

} // namespace assay::checks
