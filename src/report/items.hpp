#pragma once

// A plan's run, item by item.

#include "report/result.hpp"

namespace assay::report {

/// Adds a row for each item that has none, which says why.
void add_unrun_items(Result& result);

/// Gives each failure that lacks one the makings of an issue.
void add_missing_failures(Result& result);

struct ItemResult {
  std::string name;
  Status status = Status::pass;
  std::string word; ///< Such as "PASS", "known issue" or "not run".
  Rows rows;
};

/// In the plan's order. The rows must be marked as blocking or not.
std::vector<ItemResult> items_of(const Result& result);

/// Such as "7 of 8 items pass; failed: 3. Replay".
std::string items_headline(const Result& result);

/// The names and values of the facts that were recorded.
std::vector<std::pair<std::string, std::string>> facts_of(const Result& result);

/// The rows of the plan's own preconditions, set-up, facts and clean-up that did not pass.
Rows failed_setup_rows(const Result& result);

} // namespace assay::report
