#pragma once

#include "base/record.hpp"

namespace assay {

enum class Status { pass, fail, unresolved, skip, error };
ASSAY_NAMES(Status, "pass", "fail", "unresolved", "skip", "error")

/// Describes how a case moved between the baseline and the new arm.
enum class Change { none, regression, preexisting, fixed, unknown };
ASSAY_NAMES(Change, "", "regression", "preexisting", "fixed", "unknown")

/// Holds a request as it went over the wire.
struct SentRequest {
  std::string path;
  std::string body;
  std::optional<Seconds> delay;
  std::optional<Seconds> hung_up_after;
};
ASSAY_RECORD(SentRequest, path, body, delay, hung_up_after)

/// These requests were sent at once.
using SentWave = std::vector<SentRequest>;

/// Holds what a bug report needs.
struct Failure {
  std::string expected;
  std::string seen;
  std::string cause;
  std::vector<SentWave> waves;
  std::string log;
  std::string command; ///< What shows it, if that is no request.
};
ASSAY_RECORD(Failure, expected, seen, cause, waves, log, command)

/// A row is one check's verdict on one case.
struct Row {
  std::string id;
  std::string case_name;
  std::string item;
  std::string model;
  std::string host;
  std::string arm;
  std::string against;

  Status status = Status::pass;
  Change change = Change::none;
  bool blocking = false;

  std::string reason;               ///< A word or two for programs: "slower", "beyond_noise".
  std::string summary;              ///< One line for people.
  std::vector<std::string> details; ///< Further lines, the most telling first.
  std::string headline;             ///< What the run's own verdict line should say of it.
  Json data;
  bool notable = false; ///< Worth a line of its own, though it passed.
  std::optional<Failure> failure;
  std::string known_issue; ///< The link under which its failure is filed.

  // This is filled in when a run is read.
  std::size_t step_index = 0;
  std::string step;
};
ASSAY_RECORD(Row, id, case_name, item, model, host, arm, against, status, change, blocking, reason, summary,
             details, headline, data, notable, failure, known_issue)

using Rows = std::vector<Row>;

} // namespace assay
