#include "report/overview.hpp"

#include "checks/blocking.hpp"
#include "checks/table.hpp"
#include "protocol/check_ids.hpp"
#include "report/findings.hpp"
#include "report/sentence.hpp"
#include "system/power.hpp"

#include <fmt/format.h>

#include <cmath>

namespace assay::report {

namespace {

using Sentences = std::vector<std::string>;

template <typename Holds>
const Row* first_row(const Rows& rows, Holds holds) {
  const auto found = std::ranges::find_if(rows, holds);
  return found == rows.end() ? nullptr : &*found;
}

std::string on_parity(const Row& row) {
  const auto ratio = row.data["ratio"].number();
  if (row.status == Status::fail) {
    return (ratio ? fmt::format("they differ by {:.1f} times the measured noise", *ratio) : "they differ") +
           std::string(
               row.data["nearer"].text() == "base" ? ", and the baseline's are nearer to the reference" : "");
  }
  if (row.reason == "more_right") {
    return "they differ, and the new build's are nearer to the reference";
  }
  std::string text =
      row.reason == "within_noise" ? "they are the same, within measured noise" : "they are the same";
  text += contains(row.headline, "text alone") ? ", but only their text could be compared" : "";
  if (row.data.has("prompts_sent")) {
    text += fmt::format("; only {} of the {} prompts were asked", row.data["prompts_sent"].dump(),
                        row.data["prompts_given"].dump());
  }
  return text;
}

Sentences on_answers(const Rows& rows) {
  const Row* parity = first_row(rows, [](const Row& row) {
    return row.id == check_id::k_parity_answers && checks::fails_the_run(row);
  });
  Rows others = rows;
  if (parity != nullptr) {
    std::erase_if(others, [](const Row& row) {
      return row.id == check_id::k_parity_answers ||
             (selects({"reference"}, row.id) && !row.data.has("diagnosis"));
    });
  }
  Sentences text = failure_clauses(others);
  if (parity != nullptr) {
    text.insert(text.begin(), on_parity(*parity));
  }
  if (!text.empty() || std::ranges::any_of(rows, &Row::blocking)) {
    return text;
  }
  for (const Row& row : rows) {
    if (row.status == Status::pass && checks::compares_answers(row)) {
      add_phrase(text, on_parity(row));
      break;
    }
  }
  for (const Row& row : rows) {
    if (row.id == "reference.distance" && row.status == Status::pass) {
      add_phrase(text, row.change == Change::fixed
                           ? "the new build is right where the baseline is wrong"
                           : "they are as near to the exact model as rounding allows");
    }
  }
  return text;
}

/// Heavy use is timed too briefly to rule out a small loss, so its rows count only if they block.
std::string on_open_loss(const Rows& rows) {
  double loss = 0;
  bool is_open = false;
  for (const Row& row : rows) {
    if (!selects({"speed"}, row.id) || row.status == Status::skip ||
        (checks::policy_of(row.id).heavy_use && !row.blocking)) {
      continue;
    }
    is_open = is_open || row.status != Status::pass;
    loss = std::max(loss, row.status == Status::pass ? row.data["margin"].number().value_or(0)
                                                     : row.data["loss_ruled_out"].number().value_or(1));
  }
  if (loss <= 0 || loss >= 0.99) {
    return is_open ? "the timings decide nothing" : "";
  }
  return fmt::format("a slowdown of more than {:.0f}% is ruled out{}", std::ceil((100 * loss) - 1e-6),
                     is_open ? ", but a smaller one is not" : "");
}

Sentences on_speed(const Rows& rows) {
  if (const Row* choice = first_row(rows, [](const Row& row) { return row.id == check_id::k_tune; })) {
    return {choice->summary};
  }
  Sentences text = failure_clauses(rows);
  if (!text.empty()) {
    return text;
  }
  std::vector<std::string> ids;
  std::vector<std::string> figures;
  std::vector<std::string> gains;
  for (const Row& row : rows) {
    const auto value = row.data["value"].number();
    if (has(ids, row.id) || !(row.reason == "faster" || (row.reason == "measured" && value))) {
      continue;
    }
    ids.push_back(row.id);
    value ? figures.push_back(fmt::format("{:.1f} {} for {}", *value, row.data["unit"].text(), area_of(row)))
          : gains.push_back(speed_change(row));
  }
  add_phrase(text, in_a_list(figures));
  add_phrase(text, gains.empty() ? "" : "it is " + in_a_list(gains));
  add_phrase(text, figures.empty() ? on_open_loss(rows) : "");
  return text;
}

Sentences on_memory(const Rows& rows) {
  Sentences text = failure_clauses(rows);
  for (const auto& [id, when] : {std::pair("memory.peak", "at its peak"), {"memory.loaded", "once loaded"}}) {
    std::vector<std::string> places;
    for (const Row& row : rows) {
      const auto base = row.data["base"].number();
      const auto own = row.data["new"].number();
      if (row.id == id && row.status == Status::pass && base && own) {
        places.push_back(fmt::format("{:.0f} MiB on {} against the baseline's {:.0f}", *own,
                                     row.case_name == "host" ? "the host" : row.case_name, *base));
      }
    }
    if (text.empty() && !places.empty()) {
      text.push_back(fmt::format("{}, it takes {}", when, in_a_list(places)));
    }
  }
  return text;
}

/// `tune` tries each candidate setting against guards, and one that is not kept only rules the setting out.
Sentences on_guards(const Rows& rows) {
  Sentences text;
  for (const Row& row : rows) {
    if (row.id == check_id::k_tune_guard && topic_of(row) != Topic::speed) {
      add_phrase(text, fmt::format("this {} {}", row.reason == "holds" ? "allows" : "rules out",
                                   row.case_name.substr(0, row.case_name.rfind(','))));
    }
  }
  return text;
}

Sentences on_topic(Topic topic, const Rows& rows) {
  if (const Sentences guards = on_guards(rows); !guards.empty()) {
    return guards;
  }
  switch (topic) {
  case Topic::answers:
    return on_answers(rows);
  case Topic::speed:
    return on_speed(rows);
  case Topic::memory:
    return on_memory(rows);
  case Topic::behaviour:
    break;
  }
  return failure_clauses(rows);
}

/// Counts what the topic's own sentences leave out.
std::string counts_of(const Rows& rows, const Findings& findings, bool with_passes, bool with_open) {
  std::size_t passes = findings.passed.size();
  for (const CauseList& list : findings.lists) {
    passes += std::ranges::count_if(
        list.causes, [&](const Cause& cause) { return rows[cause.rows[0]].status == Status::pass; });
  }
  const auto open = static_cast<std::size_t>(std::ranges::count_if(rows, [](const Row& row) {
    return row.status == Status::unresolved || (row.blocking && !checks::fails_the_run(row));
  }));
  std::vector<std::string> counts;
  const auto say = [&](std::size_t count, const char* one, const char* several) {
    add_phrase(counts, count == 0 ? "" : fmt::format("{} {}", count, count == 1 ? one : several));
  };
  say(with_passes ? passes : 0, "case passes", "cases pass");
  say(with_open ? open : 0, "case is undecided", "cases are undecided");
  say(findings.causes_under(Heading::old_bugs), "old bug remains", "old bugs remain");
  say(findings.causes_under(Heading::known_issues), "known issue remains", "known issues remain");
  say(findings.causes_under(Heading::new_features), "bug is in a new feature", "bugs are in new features");
  say(with_passes ? findings.causes_under(Heading::fixed) : 0, "bug is fixed", "bugs are fixed");
  return in_a_list(counts, counts.size());
}

std::string why_not_tested(Topic topic, const Rows& rows, const Result& result) {
  if (topic != Topic::behaviour && is_on_mirror(result)) {
    return "not tested, as that needs a real model";
  }
  if (topic == Topic::speed && result.header.command == "check") {
    return "not tested; assay bench measures it";
  }
  const Row* open = first_row(rows, [](const Row& row) { return row.reason != "not_applicable"; });
  if (open != nullptr && open->reason == "diagnostic") {
    return "recorded, but not judged";
  }
  return open != nullptr && open->reason == "budget" ? "not tested, as the budget ended first" : "not tested";
}

Status status_of(const Rows& rows) {
  if (std::ranges::any_of(rows, checks::fails_the_run)) {
    return Status::fail;
  }
  if (std::ranges::any_of(rows, [](const Row& row) { return row.blocking; })) {
    return Status::unresolved;
  }
  if (std::ranges::any_of(rows, checks::is_answer)) {
    return Status::pass;
  }
  return std::ranges::count(rows, Status::unresolved, &Row::status) > 0 ? Status::unresolved : Status::skip;
}

std::string as_sentence(std::string text) {
  // A setting's name, such as "threads=4", keeps its letter case.
  if (!contains(text.substr(0, text.find(' ')), "=")) {
    text.replace(0, 1, upper(text.substr(0, 1)));
  }
  return text + ".";
}

} // namespace

Overview overview_of(const Result& result) {
  Overview overview;
  for (const Topic topic : k_topics) {
    Rows rows;
    std::ranges::copy_if(result.rows, std::back_inserter(rows), [&](const Row& row) {
      return topic_of(row) == topic && row.id != check_id::k_item &&
             (!checks::is_housekeeping(row) || row.status == Status::fail);
    });
    const bool is_tested = std::ranges::any_of(rows, [](const Row& row) {
      return (row.status != Status::skip && row.status != Status::error) || row.id == check_id::k_tune_guard;
    });
    Sentences text = is_tested ? on_topic(topic, rows) : Sentences{why_not_tested(topic, rows, result)};
    if (is_tested) {
      add_phrase(text, counts_of(rows, arrange(rows), topic == Topic::behaviour || text.empty(),
                                 topic != Topic::speed || text.empty()));
    }
    const auto hazards = host::timing_hazards(from_json<host::PowerState>(result.header.host["power"]));
    if (topic == Topic::speed && is_tested && !hazards.empty()) {
      text.push_back("the timings may be spoiled, as the machine was " + in_a_list(hazards));
    }
    std::ranges::transform(text, text.begin(), as_sentence);
    overview.push_back({topic, status_of(rows), join(text, " ")});
  }
  return overview;
}

} // namespace assay::report
