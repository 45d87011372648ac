#include "checks/blocking.hpp"
#include "checks/table.hpp"
#include "protocol/check_ids.hpp"

namespace assay::checks {

namespace {

/// These reasons for a skipped or unresolved row decide by themselves whether it blocks.
const std::vector<std::string> k_excused{"diagnostic", "optional", "carried", "unobservable"};
const std::vector<std::string> k_gating{"contended",    "unverified", "unpinned",
                                        "client_bound", "overdue",    "cut_short"};

/// True if the step asked for something that the row falls under, and got no answer to any of it.
bool leaves_a_gap(const Row& row, std::span<const Row> rows, const Item& item) {
  const auto unanswered = [&](const std::vector<std::string>& selectors) {
    return std::ranges::none_of(rows, [&](const Row& other) {
      return (is_answer(other) || other.reason == "diagnostic") &&
             (selectors.empty() || selects(selectors, other.id));
    });
  };
  const auto is_gap = [&](const std::string& name) { return selects({name}, row.id) && unanswered({name}); };
  return std::ranges::any_of(item.checks, is_gap) || (!item.name.empty() && unanswered({}));
}

bool must_be_answered(const Row& row, std::span<const Row> rows, const Item& item) {
  if (has(k_excused, row.reason)) {
    return false;
  }
  if (has(k_gating, row.reason) || (item.preflight && row.reason == "budget")) {
    return true;
  }
  const Required required = policy_of(row.id).required;
  const bool is_incidental =
      required == Required::by_id || (required == Required::if_relevant && row.reason == "not_applicable");
  if (is_incidental && !has(item.require, row.id) && !has(item.checks, row.id)) {
    return false;
  }
  if (selects(item.require, row.id) || leaves_a_gap(row, rows, item)) {
    return true;
  }
  return row.reason != "not_applicable" && (selects(item.checks, row.id) || required == Required::always);
}

/// A budget may shorten a group, but some part of each group must be asked.
bool is_in_unasked_group(const Row& row, std::span<const Row> rows) {
  const auto was_asked = [&](const Row& other) {
    const bool was_sent = !has(std::array{"budget", "not_applicable", "disruptive"}, other.reason);
    return group_of(other.id) == group_of(row.id) && !is_housekeeping(other) &&
           (was_sent || other.data["past_reference_budget"].is_true());
  };
  return row.reason == "budget" && std::ranges::none_of(rows, was_asked);
}

bool leaves_speed_open(const Row& row, const Plan& plan, const Item& item) {
  if (!item.compares() || item.tuning || !selects({"speed"}, row.id) || has(k_excused, row.reason)) {
    return false;
  }
  return row.status == Status::skip ? row.reason != "not_applicable" && !policy_of(row.id).heavy_use
                                    : leaves_large_loss_open(row, plan.depth);
}

/// The user's requests may leave the answers undecided only if other prompts show that they agree.
bool leaves_answers_open(const Row& row, std::span<const Row> rows) {
  const auto agrees = [](const Row& other) {
    return compares_answers(other) && other.status == Status::pass;
  };
  return compares_answers(row) && row.reason == "near_limit" && row.id != check_id::k_parity_answers &&
         std::ranges::none_of(rows, agrees);
}

/// A failure that cannot be held against the baseline is harmless only in a feature that is new.
bool is_unexplained(const Row& row) {
  return row.change == Change::unknown && row.known_issue.empty() &&
         !row.data["baseline_lacks_feature"].is_true();
}

bool blocks(const Row& row, std::span<const Row> rows, const Plan& plan, const Item& item) {
  switch (row.status) {
  case Status::fail:
    return is_unexplained(row) ||
           (row.known_issue.empty() && row.change != Change::preexisting && row.change != Change::unknown);
  case Status::skip:
  case Status::unresolved:
    return must_be_answered(row, rows, item) || is_unexplained(row) || leaves_speed_open(row, plan, item) ||
           leaves_answers_open(row, rows) || (plan.budget && is_in_unasked_group(row, rows));
  case Status::error:
    return true;
  case Status::pass:
    break;
  }
  return false;
}

/// Another client changes timings, caches, batches and even image budgets, but not hashes.
void leave_void(Row& row) {
  if (is_answer(row) && !selects({"identity"}, row.id) &&
      (row.status == Status::fail || selects({"speed"}, row.id))) {
    row.data.set("finding", name_of(row.status)).set("loss_ruled_out", {});
    row.status = Status::unresolved;
    row.change = Change::none;
    row.reason = "void";
    row.summary = "void, as another client was using the server; " + row.summary;
    row.headline.clear();
    row.failure.reset();
  }
}

void leave_unjudged(Row& row) {
  const bool measured = row.status != Status::skip && row.status != Status::error;
  if (measured && !is_housekeeping(row) && row.reason != "nothing_recorded") {
    row.data.set("finding", name_of(row.status));
    row.status = Status::skip;
    row.change = Change::none;
    row.reason = "diagnostic";
    row.notable = true;
    row.headline.clear();
    row.failure.reset();
  }
}

} // namespace

bool is_housekeeping(const Row& row) {
  return policy_of(row.id).housekeeping;
}

bool compares_answers(const Row& row) {
  return row.id == check_id::k_parity_answers || (row.id == "traffic.answers" && row.case_name == "answers");
}

bool is_answer(const Row& row) {
  return (row.status == Status::pass || row.status == Status::fail) && !is_housekeeping(row);
}

bool fails_the_run(const Row& row) {
  return row.blocking && row.status == Status::fail && row.change != Change::unknown;
}

bool may_waive(const KnownIssue& issue, const Row& row) {
  if (!issue.check.empty() && !selects({issue.check}, row.id)) {
    return false;
  }
  // These reasons do not tell a crash from a hang.
  if (row.reason == "died" || row.reason == "not_working") {
    return issue.crash || issue.hang;
  }
  return (row.reason != "crashed" || issue.crash) && (row.reason != "hung" || issue.hang);
}

double largest_open_loss(Depth depth) {
  return by_depth(depth, 0.30, 0.15, 0.15);
}

bool leaves_large_loss_open(const Row& row, Depth depth) {
  // Heavy use is too dear to repeat until its interval is narrow, and some of its rows have none.
  const bool is_heavy = policy_of(row.id).heavy_use;
  return row.status == Status::unresolved && row.data["loss_ruled_out"].number().value_or(is_heavy ? 0 : 1) >
                                                 largest_open_loss(is_heavy ? Depth::quick : depth);
}

void mark_blocking(std::span<Row> rows, const Plan& plan, const Item& item) {
  if (std::ranges::count(rows, "contended", &Row::reason) > 0) {
    std::ranges::for_each(rows, leave_void);
  }
  if (item.diagnostic) {
    std::ranges::for_each(rows, leave_unjudged);
  }
  for (Row& row : rows) {
    row.blocking = blocks(row, rows, plan, item);
  }
}

} // namespace assay::checks
