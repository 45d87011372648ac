#pragma once

#include "protocol/arm_spec.hpp"
#include "protocol/load.hpp"
#include "protocol/pin_probe.hpp"
#include "protocol/prompt.hpp"
#include "reference/question.hpp"

#include <optional>

namespace assay {

enum class Action {
  generate,
  tokenize,   ///< `input.prompt`, as a generation would.
  detokenize, ///< `ids`.
  render,     ///< `input.messages` through the chat template.
  embed,      ///< `texts`.
  describe,   ///< The arm's Facts. Nothing is sent.
  memory,     ///< The memory of the arm's processes. Nothing is sent.
  execute,    ///< `command`, in a wave for no arm.
  benchmark,  ///< One run of a benchmark arm.
  log,        ///< What the arm has printed during this step. It need not be loaded.
  pin,        ///< The value of `pin`.
  inspect,    ///< The arm's Facts as they now are. A launched arm need not be loaded.
  watch,      ///< Whether an attached server has another client.
  load,       ///< Many streamed generations, as `load` says.
  consult,    ///< `question`, put to the reference in a wave for no arm.
  review,     ///< What the arm's stored replies show of the invariants. Nothing is sent.
};
ASSAY_NAMES(Action, "generate", "tokenize", "detokenize", "render", "embed", "describe", "memory", "execute",
            "benchmark", "log", "pin", "inspect", "watch", "load", "consult", "review")

/// Selects one of an engine's interfaces. An engine that has only OpenAI's uses it for both.
enum class Route { native, openai };
ASSAY_NAMES(Route, "native", "openai")

/// Restricts the output of a generation.
struct Constraints {
  std::vector<int> forced_ids; ///< Generate exactly these, and report the unforced distributions.
  Json schema;
  std::string grammar;
  Json tools;
  Json tool_choice;
};

/// Says when a request is sent, and when it is cancelled.
struct RequestTiming {
  std::optional<Seconds> delay; ///< Counted from the start of its wave.
  std::optional<Seconds> hang_up_after;
  std::optional<int> hang_up_after_events;
  /// The longest silence that a stream may have, beyond the time that its prompt should take.
  std::optional<Seconds> stall;
};

/// Holds the arguments of the actions that are not one call of an engine's API.
struct ActionArguments {
  std::optional<ArmSpec> command;
  std::optional<Seconds> timeout; ///< How long the command may run.
  std::optional<PinProbe> pin;
  std::optional<Load> load;
  std::optional<reference::Question> question;
};

/// Describes one request, in a form that every engine's dialect can encode. Generation is greedy and
/// unpenalised unless `options` say otherwise.
struct Request {
  Action action = Action::generate;
  Route route = Route::native;

  Prompt input;
  std::vector<int> ids; ///< A prompt of token ids, in place of `input`.
  std::vector<std::string> texts;

  int max_tokens = 1;
  int top_logprobs = 0;
  bool stream = false;
  bool stream_usage = true; ///< Ask for token counts where a stream has none by default.
  bool cold = false;        ///< Bypass the prompt cache, where the engine can.
  bool bare = false;        ///< Leave sampling to the server's own defaults.
  Json options;             ///< These have llama-server's names. Facts lists those that the arm documents.
  Constraints constraints;
  Json overrides; ///< These fields replace those of the encoded body, and can make it malformed.

  RequestTiming timing;
  ActionArguments arguments;
};
// A probe's key is a hash of these fields in this order, and a recorded baseline is looked up by that key.
ASSAY_RECORD(Request, action, route, input, ids, texts, max_tokens, top_logprobs, stream, stream_usage, cold,
             bare, options, constraints.forced_ids, constraints.schema, constraints.grammar,
             constraints.tools, constraints.tool_choice, overrides, timing.delay, timing.hang_up_after,
             timing.hang_up_after_events, timing.stall, arguments.command, arguments.timeout, arguments.pin,
             arguments.load, arguments.question)

} // namespace assay
