#pragma once

#include "checks/context.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// What one kind of prompt, raw or chat, gets from an arm.
struct Mode {
  bool works = false;
  int top_logprobs = 0;       ///< How many usable ones it gives at each position.
  int first_top_logprobs = 0; ///< The same for a reply of one token, which speculation leaves alone.
};

/// An arm, with what it was seen to be able to do.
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
  Seconds per_token{}; ///< Roughly: a short reply's time over its tokens.

  /// Whether it is a command that loads its model for each request.
  bool is_program() const { return facts.engine == k_generator_engine || facts.engine == k_benchmark_engine; }
  const Mode& mode(const Prompt& prompt) const { return prompt.is_chat() ? chat : raw; }

  /// `text` as a raw prompt if the arm takes those, else as a chat.
  Prompt prompt(std::string text) const;
};

/// Has the arm started and say what it is, and asks it nothing else.
Task<Arm> describe(Context& context, std::string name);

/// Probes the arm, once a run however many checks ask.
Task<Arm> probe_capabilities(Context& context, std::string name);

/// `describe`, or `meet` where only that can tell whether it takes images.
Task<Arm> probe_vision(Context& context, std::string name);

/// The rows of `run`, or a skip if none of the arms takes images.
Task<Rows> unless_blind(Context& context, std::function<Task<Rows>(Context&)> run);

} // namespace assay::checks
