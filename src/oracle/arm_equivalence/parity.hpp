#pragma once

// These pure functions turn traces into parity's verdicts. docs/parity.md gives the rules and their reasons.

#include "oracle/noise.hpp"
#include "protocol/parity_rule.hpp"
#include "protocol/row.hpp"

namespace assay::oracle {

constexpr const char* k_parity_answers = "parity.answers";
constexpr const char* k_parity_prompt = "parity.prompt";
constexpr const char* k_parity_output = "parity.output";

/// True if the arms differ by so little that no control could make it a failure.
bool needs_no_controls(const std::vector<Trace>& traces);

/// Judges by log-probabilities against the controls' noise, or by text if the traces have none.
Row judge_noise(const std::vector<Trace>& traces, const std::vector<Control>& controls);

/// Judges by `ParityRule::exact` or `ParityRule::ties`.
Row judge_strictly(const std::vector<Trace>& traces, ParityRule rule);

/// Compares the prompts' token counts. Returns a row for raw prompts and one for chats.
Rows judge_prompts(const std::vector<Trace>& traces);

/// Looks for errors, empty output, loops, and text that the log-probabilities do not explain.
Row judge_output(const std::vector<Trace>& traces, bool same_engine);

/// True if most of `text` is one short unit over and over.
bool loops(std::string_view text);

} // namespace assay::oracle
