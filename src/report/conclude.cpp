// These rules turn a run's rows into its verdict.

#include "base/text.hpp"
#include "checks/blocking.hpp"
#include "protocol/check_ids.hpp"
#include "report/items.hpp"
#include "report/lines.hpp"
#include "report/result.hpp"

#include <fmt/format.h>

#include <cmath>

namespace assay::report {

namespace {

constexpr std::size_t k_phrases_in_headline = 4;

bool in_group(const Row& row, const char* group) {
  return selects({group}, row.id);
}

/// A speed-up is not claimed while parity fails, because a build with other answers did other work.
void withhold_speed_ups(Rows& rows) {
  for (Row& row : rows) {
    const bool parity_fails = std::ranges::any_of(rows, [&](const Row& other) {
      const bool related =
          other.step_index == row.step_index || (other.item == row.item && other.model == row.model);
      return related && in_group(other, "parity") && other.status == Status::fail;
    });
    if (row.reason == "faster" && parity_fails) {
      row.reason = "within_margin";
      row.change = Change::none;
      row.summary = "no loss; no gain is claimed while parity fails";
    }
  }
}

bool names(const KnownIssue& issue, const Row& row) {
  const std::vector<std::string> cases{"", lower(row.case_name), lower(row.step), lower(full_case(row))};
  const std::string item = lower(row.item);
  return (issue.check.empty() ? !checks::is_housekeeping(row) || row.status == Status::fail
                              : selects({issue.check}, row.id)) &&
         has(cases, issue.case_name) &&
         has(std::vector<std::string>{"", item, item.substr(0, item.find(". "))}, lower(issue.item));
}

/// Links each waived failure to its known issue, and marks the issue as fixed if all its cases pass.
void apply_known_issues(Result& result) {
  for (const KnownIssue& issue : result.header.plan.known_issues) {
    std::vector<Row*> named;
    for (Row& row : result.rows) {
      if (names(issue, row)) {
        named.push_back(&row);
        const bool is_failure = row.status == Status::fail || row.change == Change::unknown;
        row.known_issue = is_failure && checks::may_waive(issue, row) ? issue.link : row.known_issue;
      }
    }
    std::erase_if(named, [](const Row* row) { return row->reason == "not_applicable"; });
    if (!named.empty() &&
        std::ranges::all_of(named, [](const Row* row) { return row->status == Status::pass; })) {
      named[0]->change = Change::fixed;
      named[0]->known_issue = issue.link;
      named[0]->summary = "the known issue is fixed, so its waiver can go; " + named[0]->summary;
    }
  }
}

void add(std::vector<std::string>& phrases, const std::string& phrase) {
  if (!phrase.empty() && !has(phrases, phrase)) {
    phrases.push_back(phrase);
  }
}

std::string speed_phrase(const Rows& all) {
  Rows rows;
  std::ranges::copy_if(all, std::back_inserter(rows), [](const Row& row) {
    return in_group(row, "speed") && (row.blocking || !has(check_id::k_heavy_use, row.id));
  });
  const auto count = [&](Status status) { return std::ranges::count(rows, status, &Row::status); };
  const auto has_reason = [&](const char* reason) {
    return std::ranges::count(rows, reason, &Row::reason) > 0;
  };
  if (rows.empty() || count(Status::fail) > 0 || has_reason("client_bound") ||
      std::ranges::count(rows, check_id::k_tune, &Row::id) > 0) {
    return {};
  }
  if (has_reason("measured")) {
    return count(Status::pass) == std::ssize(rows) ? "speed measured" : "speed only partly measured";
  }
  if (count(Status::skip) < std::ssize(rows)) {
    std::erase_if(rows, [](const Row& row) { return row.reason == "not_applicable"; });
  }
  std::vector<std::string> faster;
  for (const Row& row : rows) {
    add(faster, row.reason == "faster" ? row.id.substr(row.id.find('.') + 1) : "");
  }
  const std::string gain = faster.empty() ? "" : fmt::format("faster ({})", join(faster, ", "));
  if (count(Status::pass) == std::ssize(rows)) {
    return faster.empty() ? "same speed" : gain;
  }
  const std::string opening = faster.empty() ? "speed" : gain + "; other speed";
  if (count(Status::unresolved) == 0) {
    return opening + (count(Status::pass) > 0 ? " only partly measured" : " not measured");
  }
  double loss = 0;
  for (const Row& row : rows) {
    loss = std::max(loss, row.data["loss_ruled_out"].number().value_or(1));
  }
  return loss < 0.99
             ? fmt::format("{} unresolved, a loss over {:.0f}% is ruled out", opening, std::ceil(100 * loss))
             : opening + " unresolved";
}

std::string blocking_phrase(const Row& row) {
  if (row.status == Status::error) {
    return row.summary;
  }
  if (!row.headline.empty()) {
    return row.headline;
  }
  if (row.change == Change::unknown) {
    return row.status == Status::fail ? fmt::format("{} fails where the baseline gave no answer", row.id)
                                      : fmt::format("{} failed once, and not again", row.id);
  }
  if (row.status == Status::fail) {
    return row.id;
  }
  // Speed is described by `speed_phrase` instead.
  return in_group(row, "speed") ? "" : fmt::format("{} not answered", group_of(row.id));
}

/// Returns advice on how to get a verdict, for a row that blocks without failing the run.
std::string remedy_for(const Row& row, const Plan& plan) {
  if (row.reason == "budget" || row.reason == "cut_short") {
    return plan.budget ? "for a verdict, allow a larger --budget" : "";
  }
  if (row.change == Change::unknown) {
    return row.status == Status::fail
               ? "for a verdict, run it on the baseline too, or list it in --known-issues"
               : "for a verdict, try another --seed";
  }
  if (!in_group(row, "speed") || row.reason == "client_bound" || row.status == Status::error) {
    return "";
  }
  if (row.status == Status::skip) {
    return fmt::format("for a verdict on the rest, add --skip {}",
                       row.reason == "not_observable" ? row.id : "speed");
  }
  return checks::leaves_large_loss_open(row, plan.depth)
             ? fmt::format(
                   "a pass must rule out {:.0f}%, so time longer with a {}--budget, or on a quieter machine",
                   100 * checks::largest_open_loss(plan.depth), plan.budget ? "larger " : "")
             : "";
}

/// Adds counts of the rows that do not block, leaving out parity and speed.
void add_counts(const Rows& rows, std::vector<std::string>& phrases) {
  const auto count = [&](auto holds) {
    return static_cast<std::size_t>(std::ranges::count_if(rows, [&](const Row& row) {
      return !row.blocking && !in_group(row, "parity") && !in_group(row, "speed") && holds(row);
    }));
  };
  const auto say = [&](std::size_t number, const char* what) {
    add(phrases, number > 0 ? fmt::format("{} {}", number, what) : "");
  };
  say(count([](const Row& row) { return row.change == Change::fixed; }), "fixed");
  say(count([](const Row& row) { return row.status == Status::fail; }), "failing but not blocking");
  say(count([](const Row& row) { return row.status == Status::unresolved; }), "unresolved");
  say(count([](const Row& row) { return row.reason == "budget"; }), "past the budget");
  say(count([](const Row& row) { return row.reason == "carried"; }), "carried and not probed");
  say(count([](const Row& row) { return row.reason == "unobservable"; }), "unobservable");
}

std::string headline(const Result& result, bool answered) {
  std::vector<std::string> phrases;
  for (const Status status : {Status::fail, Status::error, Status::unresolved, Status::skip}) {
    for (const Row& row : result.rows) {
      add(phrases, row.blocking && row.status == status ? blocking_phrase(row) : "");
    }
  }
  if (phrases.size() > k_phrases_in_headline) {
    const std::size_t more = phrases.size() - k_phrases_in_headline + 1;
    phrases.resize(k_phrases_in_headline);
    phrases.back() = fmt::format("{} more", more);
  }
  const bool parity_blocks =
      std::ranges::any_of(result.rows, [](const Row& r) { return r.blocking && in_group(r, "parity"); });
  for (const Row& row : result.rows) {
    add(phrases, row.status == Status::pass && !parity_blocks ? row.headline : "");
  }
  if (result.verdict == Verdict::pass && phrases.empty()) {
    const auto held = std::ranges::count_if(
        result.rows, [](const Row& r) { return r.status == Status::pass && !in_group(r, "speed"); });
    const bool preflight = std::ranges::count(result.rows, check_id::k_profile, &Row::id) > 0;
    add(phrases, held > 1 ? fmt::format("{}{} cases hold",
                                        preflight ? "it is the build that was measured; " : "", held)
                          : "");
  }
  const bool on_mirror =
      std::ranges::any_of(result.arms, [](const auto& arm) { return !arm.second.mirror.is_null(); });
  add(phrases, on_mirror ? "" : speed_phrase(result.rows));
  if (result.verdict == Verdict::unresolved) {
    for (const Row& row : result.rows) {
      if (const std::string remedy = row.blocking ? remedy_for(row, result.header.plan) : "";
          !remedy.empty()) {
        add(phrases, remedy);
        break;
      }
    }
  }
  add_counts(result.rows, phrases);
  add(phrases, on_mirror ? "on the mirror, so no real model's arithmetic was tested" : "");
  if (!result.complete && std::ranges::count(result.rows, Status::error, &Row::status) == 0) {
    add(phrases, "the run is unfinished");
  } else if (!answered && phrases.empty()) {
    add(phrases, "no check was answered");
  }
  return phrases.empty() ? "it holds" : join(phrases, "; ");
}

} // namespace

void conclude(Result& result) {
  Rows& rows = result.rows;
  withhold_speed_ups(rows);
  apply_known_issues(result);
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end =
        std::find_if(first, rows.end(), [&](const Row& row) { return row.step_index != first->step_index; });
    checks::mark_blocking({first, end}, result.header.plan, result.header.plan.items.at(first->step_index));
    first = end;
  }
  add_unrun_items(result);
  add_missing_failures(result);
  // Starting the engine does not count as an answer, unless only identity checks were selected.
  const bool only_identity =
      std::ranges::all_of(rows, [](const Row& row) { return in_group(row, "identity"); });
  const bool answered = std::ranges::any_of(rows, [&](const Row& row) {
    return checks::is_answer(row) || (only_identity && row.status == Status::pass);
  });
  if (std::ranges::any_of(rows, checks::fails_the_run)) {
    result.verdict = Verdict::fail;
  } else {
    const bool clear = result.complete && answered && std::ranges::none_of(rows, &Row::blocking);
    result.verdict = clear ? Verdict::pass : Verdict::unresolved;
  }
  result.headline = result.header.plan.sections.empty() ? headline(result, answered) : items_headline(result);
}

} // namespace assay::report
