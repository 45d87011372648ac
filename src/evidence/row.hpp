#pragma once

#include "util/record.hpp"

namespace assay {

enum class Status { pass, fail, unresolved, skip, error };
ASSAY_NAMES(Status, "pass", "fail", "unresolved", "skip", "error")

/// How a case moved between the baseline and the new arm.
enum class Change { none, regression, preexisting, fixed, unknown };
ASSAY_NAMES(Change, "", "regression", "preexisting", "fixed", "unknown")

/// One check's verdict on one case.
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
};
ASSAY_RECORD(Row, id, case_name, item, model, host, arm, against, status, change, blocking, reason, summary,
             details, headline, data)

using Rows = std::vector<Row>;

} // namespace assay
