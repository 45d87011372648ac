#include "report/sentence.hpp"

#include "checks/blocking.hpp"
#include "protocol/check_ids.hpp"
#include "report/findings.hpp"
#include "report/topics.hpp"

#include <fmt/format.h>

#include <cmath>

namespace assay::report {

namespace {

constexpr std::size_t k_clauses_in_sentence = 2;
constexpr std::size_t k_areas_in_clause = 3;
constexpr const char* k_other_answers = "it gives different answers";
constexpr const char* k_worse_answers = "it gives different and less accurate answers";

const Row* row_with(const Rows& rows, std::string Row::* field, std::string_view value) {
  const auto found = std::ranges::find(rows, value, field);
  return found == rows.end() ? nullptr : &*found;
}

std::string clause_on_answers(const Row& row, bool is_less_accurate) {
  if (row.id == check_id::k_parity_answers || row.id == "reference.nearer") {
    return is_less_accurate ? k_worse_answers : k_other_answers;
  }
  if (row.data.has("diagnosis")) {
    return "it " + row.data["diagnosis"].text();
  }
  if (selects({"reference"}, row.id)) {
    return is_less_accurate ? k_worse_answers : "its answers are too far from those of the exact model";
  }
  if (selects({"traffic.answers", "vision.parity", "embeddings.parity"}, row.id)) {
    return "it gives different " + area_of(row);
  }
  if (row.id == "parity.prompt") {
    return "it makes other tokens of the same prompts";
  }
  const bool names_an_output = has(std::array{"refused", "empty", "loop", "text_differs"}, row.reason);
  return names_an_output && !row.headline.empty() ? "it gives " + row.headline : row.headline;
}

/// A row's own headline may be a fragment, which this makes a clause. A row with neither gets nothing.
std::string clause_on(const Row& row, bool is_less_accurate) {
  if (topic_of(row) == Topic::answers) {
    return clause_on_answers(row, is_less_accurate);
  }
  if (row.reason == "slower" && row.data["ratio"].number() && !row.data.has("limit")) {
    return "it is " + speed_change(row);
  }
  if (row.reason == "more_memory") {
    return row.id == "memory.growth" ? "its memory grows faster with the context"
                                     : "it needs " + (row.headline.empty() ? "more memory" : row.headline);
  }
  if (row.id == "identity.abilities") {
    return row.reason == "lost" ? "it no longer supports " + row.case_name
                                : fmt::format("its {} fell from {} to {}", row.case_name,
                                              row.data["base"].dump(), row.data["new"].dump());
  }
  if (row.headline.starts_with("another ") || row.headline == "a dirty build") {
    return row.reason == "contended" ? row.headline : "it runs " + row.headline;
  }
  return row.headline.starts_with("no profile") ? "there is " + row.headline : row.headline;
}

/// Counts by cause the failures that have no clause of their own.
std::string clause_on_bugs(const Rows& bugs) {
  std::vector<std::string> areas;
  const std::vector<Cause> causes = arrange(bugs).lists.at(0).causes;
  std::ranges::for_each(causes, [&](const Cause& cause) { add_phrase(areas, area_of(bugs[cause.rows[0]])); });
  if (areas.size() > k_areas_in_clause) {
    areas.resize(k_areas_in_clause);
    areas.emplace_back("elsewhere");
  }
  const bool are_new = std::ranges::count(bugs, Change::regression, &Row::change) == std::ssize(bugs);
  const std::size_t count = causes.size();
  std::string worst = row_with(bugs, &Row::reason, "hung") != nullptr ? "hang" : "";
  worst = row_with(bugs, &Row::reason, "crashed") != nullptr ? "crash" : worst;
  const std::string noun = are_new ? "regression" : "bug";
  if (count == 1) {
    return fmt::format("it has a {} in {}", worst.empty() ? noun : worst, in_a_list(areas));
  }
  return fmt::format("it has {}{} in {}", count_of(count, noun),
                     worst.empty() ? "" : ", one a " + worst + ",", in_a_list(areas));
}

std::string with_subject(const std::string& clause, const Result& result) {
  const std::vector<Item>& items = result.header.plan.items;
  const std::string subject = std::ranges::any_of(items, &Item::compares) ? "the new build" : "the engine";
  if (clause.starts_with("its ")) {
    return subject + "'s" + clause.substr(3);
  }
  return clause.starts_with("it ") ? subject + clause.substr(2) : clause;
}

std::string failing_sentence(const Result& result) {
  std::vector<std::string> clauses = failure_clauses(result.rows);
  if (clauses == std::vector<std::string>{k_worse_answers}) {
    clauses = {k_other_answers, "they are less accurate"};
  }
  const bool has_more = clauses.size() > k_clauses_in_sentence;
  clauses.resize(std::min(clauses.size(), k_clauses_in_sentence));
  return with_subject(join(clauses, ", and "), result) + (has_more ? ", among other failures" : "");
}

std::string open_clause(const Row& row, const Result& result) {
  if (row.status == Status::error) {
    return row.summary;
  }
  if (row.change == Change::unknown) {
    return row.status == Status::fail
               ? fmt::format("it has a bug in {}, and the baseline was not tested for it", area_of(row))
               : fmt::format("it failed once in {}, and not again", area_of(row));
  }
  if (row.reason == "sampled") {
    return fmt::format("only {} of the {} prompts were asked", row.data["prompts_sent"].dump(),
                       row.data["prompts_given"].dump());
  }
  if (!row.headline.empty() && row.headline != "parity unresolved") {
    return topic_of(row) == Topic::answers ? row.headline : clause_on(row, false);
  }
  if (row.reason == "budget" || row.reason == "cut_short") {
    return "the budget ended before all that a verdict needs was tested";
  }
  if (row.status == Status::skip) {
    return topic_of(row) == Topic::speed ? "speed could not be measured"
                                         : fmt::format("{} could not be tested", area_of(row));
  }
  const Depth depth = result.header.plan.depth;
  if (topic_of(row) == Topic::speed && checks::leaves_large_loss_open(row, depth)) {
    return fmt::format("the timings cannot rule out a slowdown of {:.0f}%",
                       100 * checks::largest_open_loss(depth));
  }
  return fmt::format("the evidence on {} decides nothing", area_of(row));
}

std::string open_sentence(const Result& result) {
  // Another client makes the other rows void, and a row that broke often leaves others unanswered.
  if (const Row* contended = row_with(result.rows, &Row::reason, "contended")) {
    return open_clause(*contended, result);
  }
  for (const Status status : {Status::error, Status::fail, Status::unresolved, Status::skip}) {
    for (const Row& row : result.rows) {
      if (row.blocking && row.status == status) {
        return with_subject(open_clause(row, result), result);
      }
    }
  }
  return result.complete ? "none of the checks could be answered" : "the run is unfinished";
}

std::string passing_sentence(const Result& result) {
  const Rows& rows = result.rows;
  const std::vector<Item>& items = result.header.plan.items;
  if (const Row* profile = row_with(rows, &Row::id, check_id::k_profile)) {
    const auto qualified = std::ranges::find_if(
        rows, [](const Row& row) { return selects({"identity"}, row.id) && !row.headline.empty(); });
    return qualified == rows.end() || profile->status != Status::pass ? "it is the build that was measured"
                                                                      : qualified->headline;
  }
  if (std::ranges::any_of(items, &Item::records)) {
    return "the baseline is recorded";
  }
  if (row_with(rows, &Row::reason, "more_right") != nullptr) {
    return "the new build gives different answers, and they are more accurate";
  }
  if (std::ranges::any_of(rows, [](const Row& row) {
        return selects({"reference"}, row.id) && row.change == Change::fixed;
      })) {
    return "no regression was found, and the new build is more accurate";
  }
  const Row* timed = row_with(rows, &Row::reason, "measured");
  if (timed != nullptr && topic_of(*timed) == Topic::speed) {
    return "the engine's speed was measured";
  }
  if (std::ranges::none_of(items, &Item::compares)) {
    return std::ranges::count(rows, Status::fail, &Row::status) > 0 ? "no bug was found but the known ones"
                                                                    : "no bug was found";
  }
  if (std::ranges::any_of(rows, [](const Row& row) {
        return row.change == Change::regression && !row.known_issue.empty();
      })) {
    return "no regression was found but the known ones";
  }
  const Row* faster = row_with(rows, &Row::reason, "faster");
  return faster != nullptr && faster->change == Change::fixed
             ? "no regression was found, and the new build is " + speed_change(*faster)
             : "no regression was found in the new build";
}

} // namespace

std::string speed_change(const Row& row) {
  const double ratio = row.data["ratio"].number().value_or(1);
  const double change = (row.data["better"].text() == "lower" ? 1 / ratio : ratio) - 1;
  return fmt::format("{:.0f}% {} at {}", 100 * std::abs(change), change < 0 ? "slower" : "faster",
                     area_of(row));
}

bool is_on_mirror(const Result& result) {
  return std::ranges::any_of(result.arms, [](const auto& arm) { return !arm.second.mirror.is_null(); });
}

std::vector<std::string> failure_clauses(const Rows& rows) {
  const bool is_less_accurate = std::ranges::any_of(
      rows, [](const Row& row) { return row.id == "reference.nearer" && checks::fails_the_run(row); });
  // A diagnosis says all that the reference's other rows do.
  const auto diagnoses = [](const Row& row) {
    return checks::fails_the_run(row) && row.data.has("diagnosis");
  };
  const bool is_diagnosed = std::ranges::any_of(rows, diagnoses);
  std::vector<std::string> clauses;
  Rows bugs;
  for (const Row& row : rows) {
    if (checks::fails_the_run(row) && (!is_diagnosed || diagnoses(row) || !selects({"reference"}, row.id))) {
      const std::string clause = clause_on(row, is_less_accurate);
      clause.empty() ? bugs.push_back(row) : add_phrase(clauses, clause);
    }
  }
  add_phrase(clauses, bugs.empty() ? "" : clause_on_bugs(bugs));
  return clauses;
}

std::string sentence_for(const Result& result) {
  if (result.verdict == Verdict::fail) {
    return failing_sentence(result);
  }
  if (const Row* choice = row_with(result.rows, &Row::id, check_id::k_tune);
      choice != nullptr && !choice->headline.empty()) {
    return choice->headline;
  }
  if (result.verdict == Verdict::unresolved) {
    return open_sentence(result);
  }
  return passing_sentence(result) + (is_on_mirror(result) ? ", but no real model was tested" : "");
}

} // namespace assay::report
