#pragma once

// A campaign stores these records of each attempt at a trial, and of what was said about it later.

#include "store/campaign.hpp"

namespace assay {

/// `supervisor` is the operator, whose own name C++ reserves.
enum class Blame { none, model, engine, infrastructure, grader, supervisor, undetermined };
ASSAY_NAMES(Blame, "", "model", "engine", "infrastructure", "grader", "operator", "undetermined")

/// Whether such a failure is left out of the pass rate, as neither the model nor the engine caused it.
inline bool excludes(Blame blame) {
  return blame == Blame::infrastructure || blame == Blame::grader || blame == Blame::supervisor;
}

/// These can happen to a trial. The earliest in this list decides the blame.
enum class TrialEventType {
  interrupted,
  identity_changed,
  setup_failed,
  engine_crashed,
  engine_hung,
  engine_erred,
  grader_broke,
  context_overflow,
  request_refused,
  call_unparsed,
  command_failed,
  out_of_turns,
  out_of_tokens,
  command_stopped,
  path_refused,
  checks_failed,
};
ASSAY_NAMES(TrialEventType, "interrupted", "identity_changed", "setup_failed", "engine_crashed",
            "engine_hung", "engine_erred", "grader_broke", "context_overflow", "request_refused",
            "call_unparsed", "command_failed", "out_of_turns", "out_of_tokens", "command_stopped",
            "path_refused", "checks_failed")

struct TrialEvent {
  TrialEventType type = TrialEventType::interrupted;
  std::string phase; ///< "queued", "prefill", "decode", "tool" or "grading".
  std::string evidence;
  int turn = 0;
};
ASSAY_RECORD(TrialEvent, type, phase, evidence, turn)

struct Mark {
  std::string name;
  double earned = 0; ///< It is between 0 and 1.
  bool passed = false;
  std::string seen;
};
ASSAY_RECORD(Mark, name, earned, passed, seen)

/// Marks the bytes of an engine's log that were written during an attempt.
struct LogSpan {
  std::string file; ///< The path is relative to the run's folder.
  std::int64_t begin = 0;
  std::int64_t end = 0;
};
ASSAY_RECORD(LogSpan, file, begin, end)

struct Attempt {
  /// Only planned attempts count. A repeat retries a cell that moved, and a replay is one that the user asked
  /// for.
  enum class Kind { planned, repeat, replay };
  enum class State { begun, interrupted, skipped, finished };

  int number = 0;
  TrialCell cell;
  Kind kind = Kind::planned;
  State state = State::begun;
  std::string model;
  std::string engine;
  std::string started;
  std::string folder;
  std::optional<LogSpan> log;
  std::string hardware; ///< It is set in a campaign that was merged from several kinds of hardware.

  bool passed = false;
  bool aided = false; ///< It passed only after repair feedback.
  Blame blame = Blame::none;
  std::string rule;
  std::string evidence;
  std::vector<TrialEvent> events;
  std::vector<Mark> marks;
  std::optional<double> grade; ///< It is the share of the checks that were earned.
  std::optional<double> score;
  std::string score_version;
  Json score_facts;
  std::map<std::string, double> measures; ///< A measure that could not be taken is absent.
  std::string reply;                      ///< It is the model's last reply.

  bool is_trial() const { return kind == Kind::planned && state == State::finished; }
  bool is_eligible() const { return state == State::finished && !excludes(blame); }

  std::optional<double> measure(std::string_view name) const {
    const auto found = measures.find(std::string(name));
    return found == measures.end() ? std::nullopt : std::optional(found->second);
  }
};
ASSAY_NAMES(Attempt::Kind, "planned", "repeat", "replay")
ASSAY_NAMES(Attempt::State, "begun", "interrupted", "skipped", "finished")
ASSAY_RECORD(Attempt, number, cell, kind, state, model, engine, started, folder, log, hardware, passed, aided,
             blame, rule, evidence, events, marks, grade, score, score_version, score_facts, measures, reply)

using Attempts = std::vector<Attempt>;

/// These are the names of an attempt's measures, each of which includes its unit.
constexpr auto k_measures = std::to_array<std::string_view>(
    {"seconds", "first_token_seconds", "first_tool_call_seconds", "first_write_seconds", "turns",
     "tool_calls", "input_tokens", "output_tokens", "prefill_tokens_per_second", "decode_tokens_per_second",
     "engine_memory_mib", "system_memory_mib", "gpu_percent"});

/// Holds a person's remark on one trial or, with no cell, on the campaign. It changes no label.
struct Note {
  std::string cell;
  std::optional<Blame> blame;
  std::string text;
  std::string author;
  std::string written;
};
ASSAY_RECORD(Note, cell, blame, text, author, written)

/// Holds a model's advisory scores for one attempt, or the reason that it gave none.
struct Judgment {
  int attempt = 0;
  std::string judge; ///< It names the engine, version, model and weights.
  std::string disposition;
  std::string rubric; ///< It names the scenario whose axes were scored.
  std::map<std::string, int> scores;
  std::string reason;
  std::string prompt;
  std::string prompt_sha256;
  std::string artifact_sha256;
  std::int64_t artifact_bytes = 0;
  std::int64_t shown_bytes = 0;
};
ASSAY_RECORD(Judgment, attempt, judge, disposition, rubric, scores, reason, prompt, prompt_sha256,
             artifact_sha256, artifact_bytes, shown_bytes)

struct Admission {
  std::string target;
  bool admitted = false;
  std::string finding;
  std::string quantization; ///< It is the type of most of the weights, if they can be read.
};
ASSAY_RECORD(Admission, target, admitted, finding, quantization)

/// Holds everything in a campaign's journal.
struct CampaignRecord {
  Campaign campaign;
  Attempts attempts;
  Attempts earlier; ///< These are another campaign's trials, for comparison.
  std::vector<Admission> admissions;
  std::vector<Note> notes;
  std::vector<Judgment> judgments;
  std::string stopped; ///< It says why the campaign last ended early.
};
ASSAY_RECORD(CampaignRecord, campaign, attempts, earlier, admissions, notes, judgments, stopped)

} // namespace assay
