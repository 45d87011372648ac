#pragma once

#include "protocol/row.hpp"

#include <fmt/format.h>

namespace assay {

/// Says how a failure is confirmed. This depends on how likely a healthy engine is to show it once.
enum class Confirmation {
  once,      ///< A rule was broken that noise cannot break, so one repeat confirms it.
  majority,  ///< Arithmetic or timing could cause it, so two of three repeats must show it.
  unanimous, ///< Only the text differs, as it can after a near tie, so four of four repeats must show it.
};

/// A finding is a relation's verdict on one episode.
struct Finding {
  Status status = Status::pass;
  std::string reason;
  std::string summary;
  Json data;
  Json evidence; ///< What is needed to compare two arms. It is too large to report.
  bool notable = false;

  Failure failure;
  Confirmation confirmation = Confirmation::once;
  /// These words tell failures of one case apart. A repeat shares one of them, and a regression adds one.
  std::vector<std::string> signature;
  /// True if the arm refused the request. That is a regression if the baseline answered it.
  bool refused = false;
  /// True if every reply was correct. A skipped case can then still serve as the baseline.
  bool replies_correct = false;

  bool fails() const { return status == Status::fail; }

  /// Each returns this finding with one field set.
  Finding with_signature(std::vector<std::string> words) &&;
  Finding with_data(Json figures) &&;
  Finding as_refusal() &&;
};

Finding passed(std::string summary, Json data = {});
Finding skipped(std::string reason, std::string summary);

/// Returns a skip for replies that were correct, but did not take the path that the case is about.
Finding unproven(std::string reason, std::string summary);

/// Returns a failure that says what was expected, what was seen, and the likely cause.
Finding failed(std::string reason, std::string expected, std::string seen, std::string cause,
               Confirmation confirmation = Confirmation::once);

/// Throws the finding if it is a failure, which ends the case that is running.
void require(const Finding& finding);

} // namespace assay
