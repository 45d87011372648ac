#pragma once

#include "evidence/load.hpp"
#include "plan/arm.hpp"
#include "plan/pins.hpp"
#include "plan/prompts.hpp"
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
};
ASSAY_NAMES(Action, "generate", "tokenize", "detokenize", "render", "embed", "describe", "memory", "execute",
            "benchmark", "log", "pin", "inspect", "watch", "load", "consult")

/// Which of an engine's interfaces to use. One that has only OpenAI's uses that for both.
enum class Route { native, openai };
ASSAY_NAMES(Route, "native", "openai")

/// One request in no engine's dialect. Generation is greedy and unpenalised unless `options` say otherwise.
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
  Json options;             ///< By llama-server's names; Facts lists those that the arm documents.

  std::vector<int> forced_ids; ///< Generate exactly these, and report the unforced distributions.
  Json schema;
  std::string grammar;
  Json tools;
  Json tool_choice;
  Json overrides; ///< Laid over the body as it goes out, to make it malformed.

  std::optional<Seconds> delay; ///< After the start of its wave.
  std::optional<Seconds> hang_up_after;
  std::optional<int> hang_up_after_events;
  std::optional<Seconds>
      stall; ///< The longest silence of a stream, beyond the time that its prompt should take.

  std::optional<ArmSpec> command;
  std::optional<Seconds> timeout;
  std::optional<PinProbe> pin;
  std::optional<Load> load;
  std::optional<reference::Question> question;
};
ASSAY_RECORD(Request, action, route, input, ids, texts, max_tokens, top_logprobs, stream, stream_usage, cold,
             bare, options, forced_ids, schema, grammar, tools, tool_choice, overrides, delay, hang_up_after,
             hang_up_after_events, stall, command, timeout, pin, load, question)

} // namespace assay
