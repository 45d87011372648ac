// These rules turn a run's rows into its verdict.

#include "base/text.hpp"
#include "checks/blocking.hpp"
#include "report/items.hpp"
#include "report/result.hpp"
#include "report/sentence.hpp"
#include "report/waivers.hpp"

namespace assay::report {

namespace {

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
    // A comparison asks only that a large loss of speed be ruled out.
    const bool bounds_a_loss = !row.against.empty() && row.data["loss_ruled_out"].number() &&
                               row.status == Status::unresolved &&
                               !checks::leaves_large_loss_open(row, result.header.plan.depth);
    return checks::is_answer(row) || bounds_a_loss || (only_identity && row.status == Status::pass);
  });
  if (std::ranges::any_of(rows, checks::fails_the_run)) {
    result.verdict = Verdict::fail;
  } else {
    const bool clear = result.complete && answered && std::ranges::none_of(rows, &Row::blocking);
    result.verdict = clear ? Verdict::pass : Verdict::unresolved;
  }
  result.headline = result.header.plan.sections.empty() ? sentence_for(result) : items_headline(result);
}

} // namespace assay::report
