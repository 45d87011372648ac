#pragma once

#include "protocol/facts.hpp"
#include "protocol/footprint.hpp"
#include "protocol/load.hpp"
#include "protocol/prompt.hpp"
#include "reference/question.hpp"

namespace assay {

enum class Outcome {
  answered,
  refused,     ///< An HTTP error status.
  broken,      ///< Status 200, but an error, garbage or an early end in the body.
  crashed,     ///< The engine's process ended, or its port closed.
  hung,        ///< No complete reply in many times what the measured rates allow.
  abandoned,   ///< assay hung up, as the request asked.
  unsupported, ///< The dialect has no such request, and nothing was sent.
};
ASSAY_NAMES(Outcome, "answered", "refused", "broken", "crashed", "hung", "abandoned", "unsupported")

struct Token {
  std::string text;
  std::optional<int> id;
  double logprob = 0;
  bool opaque = false; ///< `text` does not identify it: it is empty, or part of a character.
};
ASSAY_RECORD(Token, text, id, logprob, opaque)

/// A step is one token position of a reply.
struct Step {
  Token chosen;
  std::vector<Token> top;     ///< Likeliest first; empty where the engine gave none.
  std::optional<Token> named; ///< The token that the entry named, where the dialect knows not to trust it.
};
ASSAY_RECORD(Step, chosen, top, named)

/// A piece is one event of a stream that carried output, on any channel.
struct Piece {
  std::string text;
  Seconds at{}; ///< From sending, stamped at the socket.
};
ASSAY_RECORD(Piece, text, at)

/// Holds the counts and times that an engine reports of one request.
struct Usage {
  std::optional<int> prompt_tokens;
  std::optional<int> completion_tokens;
  std::optional<int> cached_tokens;
  std::optional<int> accepted_drafts;
  std::optional<Seconds> engine_load;
  std::optional<Seconds> engine_prefill;
  std::optional<Seconds> engine_decode;
  std::optional<int> drafted_tokens;
};

/// Holds the result of looking at an arm without sending it a prompt.
struct Inspection {
  std::optional<Facts> facts;
  std::optional<std::int64_t> memory_bytes;
  std::optional<Reading> reading;
  std::vector<std::string> signs;     ///< Each says how another client was noticed.
  std::optional<Footprint> footprint; ///< A launched server has it when described, and in a timed probe.
};

/// Holds the result of running a command.
struct ProcessResult {
  std::optional<int> exit_status;
  std::string log; ///< Its standard error, or where in the run's folder its output is.
  std::map<std::string, double> figures;
  std::string command; ///< The command as it would be typed.
};

/// Holds a request as it went over the wire.
struct WireCopy {
  std::string path;
  std::string body;
  std::string body_sha256; ///< The store keeps a large body apart, under this digest.
};

/// Holds the result of one Request, in a form that every engine's dialect can decode into.
struct Reply {
  Outcome outcome = Outcome::answered;
  int status = 0;
  std::string error;
  std::vector<std::string> violations; ///< Where the reply breaks its protocol, though it could be read.

  std::string text;
  std::string reasoning;
  std::vector<ToolCall> tool_calls;
  std::string finish; ///< "length", "stop" or "tool_calls"; anything else as the engine spelt it.
  std::optional<std::string> stop_string; ///< The one that ended the reply, on a route that must name it.
  Json turn;                              ///< A chat's reply, as its protocol takes it back as history.
  std::vector<int> ids;
  std::vector<Step> steps;
  std::vector<Piece> pieces;
  std::vector<std::vector<double>> embeddings;
  Usage usage;
  bool truncated = false; ///< The engine said that it cut the prompt.

  Inspection inspection;
  std::optional<reference::Answer> consulted;
  std::optional<LoadResult> load;
  std::optional<Telemetry> telemetry; ///< The first reply of a timed wave holds that of the whole wave.
  ProcessResult process;
  Json review; ///< The answer to `Action::review`.

  WireCopy wire;
  Seconds sent{}; ///< From the start of its wave.
  Seconds elapsed{};

  bool ok() const { return outcome == Outcome::answered; }
  bool died() const { return outcome == Outcome::crashed || outcome == Outcome::hung; }

  /// Returns the text of both channels.
  std::string output() const { return reasoning + text; }

  /// True if the engine refused properly, with a 4xx or "not implemented".
  bool declined() const { return outcome == Outcome::refused && (status < 500 || status == 501); }

  /// True if its error says that the context is full.
  bool overflowed() const;

  /// Returns what went wrong, on one line: `HTTP 500: "..."`.
  std::string trouble() const;
};
ASSAY_RECORD(Reply, outcome, status, error, violations, text, reasoning, tool_calls, finish, ids, steps,
             pieces, embeddings, usage.prompt_tokens, usage.completion_tokens, usage.cached_tokens,
             usage.accepted_drafts, truncated, inspection.reading, inspection.signs, consulted, load,
             telemetry, usage.engine_load, usage.engine_prefill, usage.engine_decode, inspection.facts,
             inspection.memory_bytes, process.exit_status, process.log, process.figures, process.command,
             wire.path, wire.body, wire.body_sha256, sent, elapsed, review, stop_string, turn,
             usage.drafted_tokens, inspection.footprint)

} // namespace assay
