#pragma once

#include "protocol/arm_spec.hpp"
#include "protocol/facts.hpp"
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
  operate,    ///< `operation`, on the engine's state.
  recall,     ///< The body of `client`, read from the request log in a wave for no arm.
};
ASSAY_NAMES(Action, "generate", "tokenize", "detokenize", "render", "embed", "describe", "memory", "execute",
            "benchmark", "log", "pin", "inspect", "watch", "load", "consult", "review", "operate", "recall")

/// Selects one of an engine's interfaces. An engine that has no native one uses OpenAI's for it.
enum class Route {
  native,
  openai,
  messages,  ///< Anthropic's `/v1/messages`.
  responses, ///< OpenAI's `/v1/responses`.
  templated, ///< A native route that puts one prompt through the chat template.
};
ASSAY_NAMES(Route, "native", "openai", "messages", "responses", "templated")

/// A form is another way in which a protocol lets a client write the same request. A route that lacks one
/// ignores it.
enum class Form {
  text_parts,       ///< Each text is a list of one part.
  split_parts,      ///< Each text is a list of two parts, which an engine may join as it likes.
  null_content,     ///< An assistant's missing text is null, and not empty.
  developer_role,   ///< The system message has the role "developer".
  system_message,   ///< The system message is among the others, and not in a field of its own.
  untyped_messages, ///< Messages leave out the type that is optional for them.
  string_input,     ///< A lone message is a string.
  newer_limit,      ///< The limit is `max_completion_tokens`.
  stop_as_string,   ///< A lone stop string is not in a list.
  null_options,     ///< Options that are not used are null.
  metadata,         ///< It has the fields that only identify or annotate a request.
  builtin_tool,     ///< It also offers a tool that the protocol itself defines.
};
ASSAY_NAMES(Form, "text_parts", "split_parts", "null_content", "developer_role", "system_message",
            "untyped_messages", "string_input", "newer_limit", "stop_as_string", "null_options", "metadata",
            "builtin_tool")

/// An operation changes an engine's state, and generates nothing.
enum class Operation { save_slot, restore_slot, erase_slot, unload };
ASSAY_NAMES(Operation, "save_slot", "restore_slot", "erase_slot", "unload")

/// Restricts the output of a generation.
struct Constraints {
  std::vector<int> forced_ids; ///< Generate exactly these, and report the unforced distributions.
  Json schema;
  std::string grammar;
  Json tools;
  Json tool_choice; ///< This and `tools` are as OpenAI's chat route takes them.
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
  std::optional<Operation> operation;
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
  std::vector<Form> forms;
  std::optional<int> slot; ///< The slot that is to serve it, on an engine that lets a client choose.
  /// This is sent whole, but for its model's name, its seed and its limit. The runner fills in the prompt,
  /// the route and the constraints from it.
  std::optional<ClientRequest> client;
};
// A probe's key is a hash of these fields in this order, and a recorded baseline is looked up by that key.
ASSAY_RECORD(Request, action, route, input, ids, texts, max_tokens, top_logprobs, stream, stream_usage, cold,
             bare, options, constraints.forced_ids, constraints.schema, constraints.grammar,
             constraints.tools, constraints.tool_choice, overrides, timing.delay, timing.hang_up_after,
             timing.hang_up_after_events, timing.stall, arguments.command, arguments.timeout, arguments.pin,
             arguments.load, arguments.question, arguments.operation, forms, slot, client)

/// Returns the options that the engine, or the route's protocol, documents for a route.
const std::vector<std::string>& documented_options(const Facts& facts, Route route);

} // namespace assay
