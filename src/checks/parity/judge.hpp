#pragma once

// Parity's verdicts, as pure functions of traces. docs/parity.md gives the rules and their reasons.

#include "checks/common/noise.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

constexpr const char* k_parity_answers = "parity.answers";
constexpr const char* k_parity_prompt = "parity.prompt";
constexpr const char* k_parity_output = "parity.output";

/// Whether the arms differ by so little that no control could make it a failure.
bool needs_no_controls(const std::vector<Trace>& traces);

/// By log-probabilities against the controls' noise or, where the traces have none, by text.
Row judge_noise(const std::vector<Trace>& traces, const std::vector<Control>& controls);

/// By `ParityRule::exact` or `ParityRule::ties`.
Row judge_strictly(const std::vector<Trace>& traces, ParityRule rule);

/// Prompt token counts: a row for raw prompts and one for chats.
Rows judge_prompts(const std::vector<Trace>& traces);

/// Errors, empty output, loops, and text that the log-probabilities do not explain.
Row judge_output(const std::vector<Trace>& traces, bool same_engine);

/// Whether most of `text` is one short unit over and over.
bool loops(std::string_view text);

} // namespace assay::checks
