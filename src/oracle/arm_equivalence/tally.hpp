#pragma once

#include "oracle/trace.hpp"
#include "protocol/row.hpp"

namespace assay::oracle {

/// Holds counts over the traces that could be compared.
struct Tally {
  explicit Tally(const std::vector<Trace>& traces);

  int raw_prompts = 0;
  int chat_prompts = 0;
  int different_texts = 0;
  int positions = 0;
  int unreached = 0; ///< The base's positions at which the other arm could not be put.
  int flips = 0;
  std::vector<double> shifts;

  int prompts() const { return raw_prompts + chat_prompts; }
  bool identical() const;

  /// Returns text such as "384 positions of 10 raw and 6 chat prompts".
  std::string extent() const;
};

/// Returns text such as `prompt 3 "The ferry left..."`.
std::string prompt_label(const std::vector<Trace>& traces, const Trace& trace);

/// Returns a `parity.answers` row with the counts and every divergence, the widest gap first. It is a skip if
/// nothing was compared, and otherwise still to be judged.
Row answers_row(const std::vector<Trace>& traces, const Tally& tally);

} // namespace assay::oracle
