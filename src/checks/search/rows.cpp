// Runs the search that answers every generated check, and reports what it found as their rows.

#include "base/stats/summary.hpp"
#include "checks/check.hpp"
#include "checks/common/confirmation.hpp"
#include "checks/search/search.hpp"
#include "protocol/check_ids.hpp"

namespace assay::checks {

namespace {

constexpr double k_unrepeated_significance = 0.01;
constexpr int k_worrying_sightings = 3;
constexpr std::size_t k_most_named_features = 8;

/// A case is named by its rule and its features. Those of one place are joined, as in "call (null, array)".
std::string case_of(const Bug& bug) {
  std::vector<std::string> shown;
  for (const std::string& feature : bug.features) {
    const std::size_t open = feature.find(" (");
    if (open == std::string::npos || shown.empty()) {
      shown.push_back(feature);
    } else if (!feature.ends_with("(a key)")) {
      std::string& place = shown.back();
      place = place.ends_with(')') ? place.substr(0, place.size() - 1) + ", " + feature.substr(open + 2)
                                   : feature;
    }
  }
  std::erase(shown, "text");
  const std::string rule = bug.broken.finding.reason == "malformed" ? "malformed" : bug.broken.rule;
  return shown.empty() || shown.size() > k_most_named_features
             ? rule
             : fmt::format("{}: {}", rule, join(shown, ", "));
}

Row row_of_bug(const Bug& bug, const Target& target, Change change) {
  Row row = row_of(bug.broken.check, {case_of(bug)}, bug.broken.finding);
  row.change = change;
  row.data.set("rule", bug.broken.rule).set("features", bug.features).set("episodes", bug.sightings);
  row.data.set("episode", brief_json(bug.episode));
  if (bug.tries > 0) {
    row.data.set("trials", bug.tries).set("failed_trials", bug.failures);
  }
  row.summary += bug.failures < bug.tries ? fmt::format(", in {} of {} tries", bug.failures, bug.tries) : "";
  if (bug.deaths > 0 && bug.broken.stage == FailureStage::status &&
      !has(bug.broken.finding.signature, "died")) {
    row.summary += "; at times the engine then answers nothing more";
  }
  row.details = from_json<std::vector<std::string>>(row.data["diff"]);
  if (row.details.empty() && !bug.said.empty() && bug.broken.stage != FailureStage::apart &&
      bug.broken.stage != FailureStage::prompt) {
    row.details.push_back("The model said " + in_quotes(bug.said, 240));
  }
  if (target.tokens) {
    row.data.set("mirror", "mirrors/" + slug(without_twin_suffix(target.arm.name)));
  }
  return row;
}

Row left_open(Row row, const std::string& why) {
  row.status = Status::unresolved;
  row.reason = "unconfirmed";
  row.summary += why;
  row.failure.reset();
  return row;
}

/// Rows of one case and one change have one cause, as when a reply lacks several fields.
void add_row(Rows& rows, Row row) {
  const auto same = std::ranges::find_if(rows, [&](const Row& other) {
    return std::tie(other.id, other.case_name, other.change, other.status) ==
           std::tie(row.id, row.case_name, row.change, row.status);
  });
  if (same == rows.end()) {
    row.case_name +=
        std::ranges::count(rows, row.case_name, &Row::case_name) > 0 && row.change != Change::none
            ? fmt::format(" ({})", name_of(row.change))
            : "";
    rows.push_back(std::move(row));
  } else if (row.reason == "malformed" && same->failure) {
    same->summary += ", and " + row.data["rule"].text();
    same->failure->seen += ", and " + row.data["rule"].text();
  }
}

class SearchReport {
public:
  SearchReport(const Context& context, const EpisodeSender& arm, const Target* base, const ArmFindings& own,
               const ArmFindings& of_base)
      : m_item(context.item()), m_arm(arm), m_target(arm.target()), m_base(base), m_own(own),
        m_of_base(of_base) {}

  Rows rows(const std::optional<Unanswered>& ending) {
    std::ranges::for_each(m_own.bugs, [&](const Bug& bug) { add_bug_row(bug); });
    std::ranges::for_each(m_own.unrepeated, [&](const Bug& bug) { add_unrepeated(bug); });
    if (const auto& bug = m_own.cut_short; bug && (m_base == nullptr || bug->other == Bug::Other::passes)) {
      Row row = left_open(row_of_bug(*bug, m_target, Change::none),
                          "; the search ended before this could be confirmed");
      row.reason = m_item.fuzzing && m_item.fuzzing->until_budget ? "unconfirmed" : "cut_short";
      add_row(m_rows, row);
    }
    for (const Bug& bug : m_of_base.bugs) {
      if (bug.other == Bug::Other::passes) {
        add_row(m_rows,
                {.id = bug.broken.check,
                 .case_name = case_of(bug),
                 .change = Change::fixed,
                 .summary = "the baseline fails it: " + bug.broken.finding.summary,
                 .data = Json::object({{"rule", bug.broken.rule}, {"episode", brief_json(bug.episode)}})});
      }
    }
    if (m_base != nullptr && m_base->arm.facts.engine == m_target.arm.facts.engine &&
        m_base->tokens.has_value() == m_target.tokens.has_value()) {
      add_losses();
    }
    for (const Question& question : all_questions()) {
      if (question.policy.stage == Stage::search) {
        add_summary(std::string(question.id), ending);
      }
    }
    if (m_item.focus) {
      std::erase_if(m_rows, [&](const Row& row) {
        return !row.case_name.empty() && lower(row.case_name) != lower(m_item.focus->case_name);
      });
    }
    std::ranges::stable_sort(
        m_rows, {}, [](const Row& row) { return std::ranges::find(all_questions(), row.id, &Question::id); });
    return m_rows;
  }

private:
  Change change_of(const Bug& bug) const {
    if (!m_item.compares()) {
      return Change::none;
    }
    return bug.other == Bug::Other::passes
               ? Change::regression
               : (bug.other == Bug::Other::undecided ? Change::unknown : Change::preexisting);
  }

  void add_bug_row(const Bug& bug) {
    Row row = row_of_bug(bug, m_target, change_of(bug));
    const bool base_saw_it = m_of_base.sightings.contains({bug.broken.check, bug.broken.rule});
    if (m_base != nullptr && bug.other == Bug::Other::not_asked && !base_saw_it && !m_item.records()) {
      row.change = Change::unknown;
      row.data.set("baseline_lacks_feature", true);
    }
    if (bug.other == Bug::Other::undecided) {
      row = left_open(row, "; that is too seldom to tell the arms apart");
      row.change = base_saw_it || bug.failures < k_worrying_sightings ? Change::none : Change::unknown;
    }
    add_row(m_rows, row);
  }

  /// A failure that no episode brings back can still be told from the baseline's by how often it showed.
  void add_unrepeated(const Bug& bug) {
    const int episodes = std::max(m_own.coverage.episodes(), bug.sightings);
    const auto of_base = m_of_base.sightings.find({bug.broken.check, bug.broken.rule});
    const int base_sightings = of_base == m_of_base.sightings.end() ? 0 : of_base->second;
    Row row = row_of_bug(bug, m_target, m_item.compares() ? Change::regression : Change::none);
    row.summary += fmt::format(", in {} of {}", bug.sightings, count_of(episodes, "episode"));
    const bool is_excess = base_sightings <= episodes &&
                           stats::excess_rate_p_value(bug.sightings, episodes, base_sightings, episodes) <
                               k_unrepeated_significance;
    // One hang can be a rare race that the baseline has too, or a stalled host.
    const bool is_proof = m_item.compares()
                              ? bug.broken.finding.reason == "crashed" && base_sightings == 0
                              : bug.broken.stage == FailureStage::life ||
                                    (m_target.tokens && bug.broken.stage == FailureStage::output);
    if (m_item.records() || !(is_excess || is_proof)) {
      row = left_open(row, "; sending it again did not show it");
      const bool worries = m_base != nullptr && base_sightings == 0 && bug.sightings >= k_worrying_sightings;
      row.change = worries ? Change::unknown : Change::none;
    }
    add_row(m_rows, row);
  }

  /// Episodes do without what an arm lacks, so its loss would otherwise pass.
  void add_losses() {
    std::vector<std::string> lost;
    for (const Api api : m_base->apis) {
      if (!has(m_target.apis, api)) {
        lost.push_back(fmt::format("the {} route", name_of(api)));
      }
    }
    for (const Ability ability : m_base->abilities) {
      if (!m_target.can(ability) && ability != Ability::keeping_displaced_prompts &&
          ability != Ability::slot_operations) {
        lost.emplace_back(name_of(ability));
      }
    }
    if (!lost.empty()) {
      const Finding loss =
          failed("lost", join(lost, ", ") + ", as the baseline has", "that the new arm does not",
                 "The new arm refuses or ignores the request, or its template has changed.");
      m_rows.push_back(row_of(check_id::k_search, {"abilities"}, loss));
      m_rows.back().change = Change::regression;
    }
  }

  void add_summary(const std::string& id, const std::optional<Unanswered>& ending) {
    const int judged = m_own.coverage.judged_by(id);
    const bool has_rows = std::ranges::count(m_rows, id, &Row::id) > 0;
    Row row{.id = id,
            .summary = fmt::format("it holds in {}{}", count_of(judged, "request"),
                                   has_rows ? ", but for its other rows" : "")};
    const bool lacks_feature =
        m_target.tokens && ((id == "tools.calls" && !m_target.can(Ability::calls)) ||
                            (id == "reasoning.turns" && !m_target.can(Ability::reasoning)));
    if (judged == 0 && ending && !lacks_feature) {
      row = unanswered_row(id, *ending);
    } else if (judged == 0) {
      row.status = Status::skip;
      row.reason = m_target.tokens ? "not_applicable" : "no_mirror";
      row.summary =
          m_target.tokens
              ? fmt::format("none of {} had what this judges; the engine or its template may lack it",
                            count_of(m_own.coverage.episodes(), "episode"))
              : "it needs the mirror, and the arm has no twin: " + m_target.why_no_mirror;
    }
    if (id == check_id::k_search && judged > 0) {
      row.data = m_own.coverage.json()
                     .set("requests", m_arm.requests_sent())
                     .set("on_mirror", m_target.tokens.has_value());
      row.details.push_back(fmt::format("Generated traffic on {}: {}.",
                                        m_target.tokens ? "the mirror" : "the real model",
                                        m_own.coverage.summary()));
    }
    m_rows.push_back(std::move(row));
  }

  const Item& m_item;
  const EpisodeSender& m_arm;
  const Target& m_target;
  const Target* m_base;
  const ArmFindings& m_own;
  const ArmFindings& m_of_base;
  Rows m_rows;
};

Rows skipped_search(const char* reason, const std::string& summary) {
  Rows rows;
  for (const Question& question : all_questions()) {
    if (question.policy.stage == Stage::search) {
      rows.push_back(
          {.id = std::string(question.id), .status = Status::skip, .reason = reason, .summary = summary});
    }
  }
  return rows;
}

} // namespace

Task<Rows> check_search(Context& context) {
  const Item& item = context.item();
  EpisodeSender arm(context, co_await calibrate(context, item.arm));
  const Target& target = arm.target();
  if (target.apis.empty()) {
    co_return skipped_search("not_applicable", "the arm generates no text");
  }
  const bool is_inexact_twin = target.arm.name != item.arm && !target.can(Ability::mirror);
  if (!item.compares() || item.records()) {
    if (is_inexact_twin) {
      co_return skipped_search(
          "no_mirror", "the twin does not repeat its prompt; a flag may change the mirror's arithmetic");
    }
    Search search(context, arm, nullptr, nullptr);
    const std::optional<Unanswered> ending = co_await search.run();
    co_return SearchReport(context, arm, nullptr, search.findings(), search.base_findings()).rows(ending);
  }

  EpisodeSender base(context, co_await calibrate(context, item.base));
  if (base.target().apis.empty() || base.target().tokens.has_value() != target.tokens.has_value() ||
      (is_inexact_twin && !base.target().can(Ability::mirror))) {
    co_return skipped_search("no_mirror", "the mirror does not run on both arms: " +
                                              (target.tokens ? base.target() : target).why_no_mirror);
  }
  if (context.plan().arm(item.base).recording.empty()) {
    Search search(context, arm, &base, nullptr);
    const std::optional<Unanswered> ending = co_await search.run();
    co_return SearchReport(context, arm, &base.target(), search.findings(), search.base_findings())
        .rows(ending);
  }
  // The recording answers the search that it was made with, and the new arm is then sent the same episodes.
  Search::Recorded recorded;
  Search replay(context, base, nullptr, nullptr);
  const std::optional<Unanswered> lacking = co_await replay.run(&recorded);
  Search search(context, arm, nullptr, &recorded);
  const std::optional<Unanswered> ending = co_await search.run();
  co_return SearchReport(context, arm, &base.target(), search.findings(), replay.findings())
      .rows(ending ? ending : lacking);
}

} // namespace assay::checks
