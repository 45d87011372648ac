#include "features/campaign/analysis.hpp"

#include <cmath>
#include <set>

namespace assay::features {

namespace {

constexpr double k_large_share_of_tokens = 0.25;
constexpr double k_least_large_tokens = 8;
/// These measures do not depend on the machine.
constexpr auto k_portable_measures =
    std::to_array<std::string_view>({"turns", "tool_calls", "input_tokens", "output_tokens"});

template <typename Value>
stats::Sample sample_of(const Trials& trials, Value value) {
  stats::Sample sample;
  for (const Attempt* trial : trials) {
    if (const std::optional<double> own = value(*trial)) {
      sample.push_back(*own);
    }
  }
  return sample;
}

/// Returns the sign of the most important large change from `base` to `other`, or 0 if no change is large.
int large_move(const Attempt& base, const Attempt& other) {
  const double before = base.measure("output_tokens").value_or(0);
  const double after = other.measure("output_tokens").value_or(0);
  const bool tokens_moved =
      before > 0 && after > 0 &&
      std::abs(after - before) > std::max(k_least_large_tokens, k_large_share_of_tokens * before);
  for (const double change :
       {static_cast<double>(other.passed) - static_cast<double>(base.passed),
        other.grade.value_or(0) - base.grade.value_or(0), tokens_moved ? after - before : 0}) {
    if (std::abs(change) > 1e-9) {
      return change > 0 ? 1 : -1;
    }
  }
  return 0;
}

class Pairing {
public:
  explicit Pairing(const CampaignRecord& record) {
    for (const Attempts* attempts : {&record.attempts, &record.earlier}) {
      for (const Attempt& attempt : *attempts) {
        if (attempt.is_eligible() && attempt.kind != Attempt::Kind::replay) {
          (attempt.kind == Attempt::Kind::planned ? m_planned : m_repeats)[attempt.cell] = &attempt;
        }
      }
    }
  }

  Comparison compare(const std::string& base, const std::string& other) const {
    Comparison result{base, other};
    std::set<std::string> hardware;
    // A scenario in two suites is still one unit.
    std::map<std::string, std::array<stats::Sample, 3>> by_scenario;
    for (auto entry = m_planned.lower_bound({base}); entry != m_planned.end() && entry->first.target == base;
         ++entry) {
      const Attempt& before = *entry->second;
      const auto found =
          m_planned.find({other, before.cell.suite, before.cell.scenario, before.cell.repetition});
      if (found == m_planned.end()) {
        continue;
      }
      const Attempt& after = *found->second;
      auto& [passes, grades, ratios] = by_scenario[before.cell.scenario];
      passes.push_back(static_cast<double>(after.passed) - static_cast<double>(before.passed));
      if (before.grade && after.grade) {
        grades.push_back(*after.grade - *before.grade);
      }
      if (before.passed && after.passed && before.measure("seconds") > 0 && after.measure("seconds") > 0) {
        ratios.push_back(after.measures.at("seconds") / before.measures.at("seconds"));
      }
      count(before, after, result);
      hardware.insert({before.hardware, after.hardware});
    }
    std::array<stats::Sample, 2> means;
    std::vector<stats::Sample> ratios;
    for (const auto& [scenario, samples] : by_scenario) {
      means[0].push_back(stats::mean(samples[0]));
      if (!samples[1].empty()) {
        means[1].push_back(stats::mean(samples[1]));
      }
      if (!samples[2].empty()) {
        ratios.push_back(samples[2]);
      }
    }
    result.passes = stats::paired_difference(means[0]);
    result.grades = means[1].empty() ? std::nullopt : std::optional(stats::paired_difference(means[1]));
    result.duration_ratio =
        ratios.empty() || hardware.size() > 1 ? std::nullopt : std::optional(stats::median_by_groups(ratios));
    result.timed_scenarios = ratios.size();
    return result;
  }

private:
  void count(const Attempt& before, const Attempt& after, Comparison& result) const {
    ++result.pairs;
    result.both_passed += before.passed && after.passed ? 1 : 0;
    result.only_base_passed += before.passed && !after.passed ? 1 : 0;
    result.only_other_passed += !before.passed && after.passed ? 1 : 0;
    const int moved = large_move(before, after);
    if (moved == 0 && before.measure("output_tokens") == after.measure("output_tokens")) {
      return;
    }
    Move& move = result.moves.emplace_back(Move{&before, &after, moved != 0});
    if (const auto again = m_repeats.find(after.cell); move.is_large && again != m_repeats.end()) {
      const auto base_again = m_repeats.find(before.cell);
      const Attempt& base = base_again == m_repeats.end() ? before : *base_again->second;
      move.repeated = large_move(base, *again->second) == moved;
      const auto earned = [](const Attempt& own) { return own.grade.value_or(own.passed ? 1 : 0); };
      result.change_in_repeats = result.change_in_repeats.value_or(0) + earned(*again->second) - earned(base);
    }
  }

  std::map<TrialCell, const Attempt*> m_planned;
  std::map<TrialCell, const Attempt*> m_repeats;
};

using Pairs = std::vector<std::pair<std::string, std::string>>;

Pairs pairs_of(const CampaignRecord& record) {
  std::vector<std::string> targets;
  std::ranges::transform(record.campaign.targets, std::back_inserter(targets), &Target::name);
  std::map<std::string, std::string> models;
  for (const Attempt& attempt : record.attempts) {
    if (models.emplace(attempt.cell.target, attempt.model).second && !has(targets, attempt.cell.target)) {
      targets.push_back(attempt.cell.target);
    }
  }
  Pairs pairs;
  for (auto base = targets.begin(); base != targets.end() && record.campaign.baseline.empty(); ++base) {
    for (auto other = base + 1; other != targets.end(); ++other) {
      if (models[*base] == models[*other]) {
        pairs.emplace_back(*base, *other);
      }
    }
  }
  for (const std::string& other : pairs.empty() ? targets : std::vector<std::string>()) {
    if (const std::string& base = record.campaign.baseline.empty() ? targets[0] : record.campaign.baseline;
        other != base) {
      pairs.emplace_back(base, other);
    }
  }
  for (const std::string& target : targets) {
    const std::string earlier = std::string(k_earlier) + target;
    if (std::ranges::any_of(record.earlier,
                            [&](const Attempt& attempt) { return attempt.cell.target == earlier; })) {
      pairs.emplace_back(earlier, target);
    }
  }
  return pairs;
}

} // namespace

Trials trials_of(const Attempts& attempts) {
  Trials trials;
  for (const Attempt& attempt : attempts) {
    if (attempt.is_trial()) {
      trials.push_back(&attempt);
    }
  }
  return trials;
}

Json aggregate(const Trials& trials) {
  Trials eligible;
  std::ranges::copy_if(trials, std::back_inserter(eligible), &Attempt::is_eligible);
  std::map<std::string, int> failures;
  for (const Attempt* trial : trials) {
    if (!trial->passed) {
      ++failures[std::string(name_of(trial->blame))];
    }
  }
  Json measures = Json::object();
  const bool is_mixed =
      std::ranges::any_of(trials, [&](const Attempt* own) { return own->hardware != trials[0]->hardware; });
  for (const std::string_view name : k_measures) {
    const auto values = sample_of(trials, [&](const Attempt& trial) { return trial.measure(name); });
    const bool is_withheld = is_mixed && !values.empty() && !has(k_portable_measures, name);
    Json own = Json::object({{"median", values.empty() || is_withheld ? Json() : Json(stats::median(values))},
                             {"available", values.size()},
                             {"total", trials.size()}});
    measures.set(name, is_withheld ? own.set("absent", "the trials ran on different hardware") : own);
  }
  const auto mean_of = [&](auto value) {
    const stats::Sample values = sample_of(eligible, value);
    return values.empty() ? Json() : Json(stats::mean(values));
  };
  const auto passes = std::ranges::count_if(trials, &Attempt::passed);
  const auto aided = std::ranges::count_if(trials, &Attempt::aided);
  return Json::object({{"attempts", trials.size()},
                       {"eligible", eligible.size()},
                       {"exclusions", trials.size() - eligible.size()},
                       {"passes", passes},
                       {"unaided_passes", passes - aided},
                       {"aided_passes", aided},
                       {"failures", to_json(failures)},
                       {"pass_rate", mean_of([](const Attempt& trial) { return trial.passed ? 1.0 : 0.0; })},
                       {"mean_grade", mean_of([](const Attempt& trial) { return trial.grade; })},
                       {"mean_score", mean_of([](const Attempt& trial) { return trial.score; })},
                       {"measures", measures}});
}

Json aggregates_by(const Trials& trials, std::string_view dimension) {
  std::map<std::array<std::string, 3>, Trials> groups;
  for (const Attempt* trial : trials) {
    const TrialCell& cell = trial->cell;
    const std::string& whose =
        dimension == "model" ? trial->model : (dimension == "engine" ? trial->engine : cell.target);
    const bool is_treatment = dimension == "treatment";
    groups[{whose, is_treatment || dimension == "suite" ? cell.suite : "", is_treatment ? cell.scenario : ""}]
        .push_back(trial);
  }
  Json all = Json::array();
  for (const auto& [key, own] : groups) {
    Json row = Json::object(
        {{dimension == "model" || dimension == "engine" ? std::string(dimension) : "target", key[0]}});
    if (dimension == "suite" || dimension == "treatment") {
      row.set("suite", key[1]);
    }
    all.push((key[2].empty() ? row : row.set("scenario", key[2])).update(aggregate(own)));
  }
  return all;
}

int Comparison::direction() const {
  return decisive().is_significant() ? (decisive().mean.estimate > 0 ? 1 : -1) : 0;
}

std::vector<Comparison> comparisons_of(const CampaignRecord& record) {
  const Pairing pairing(record);
  std::vector<Comparison> all;
  for (const auto& [base, other] : pairs_of(record)) {
    all.push_back(pairing.compare(base, other));
  }
  return all;
}

std::vector<TrialCell> cells_to_repeat(const CampaignRecord& record) {
  std::vector<TrialCell> cells;
  for (const Comparison& comparison : comparisons_of(record)) {
    std::set<std::string> scenarios;
    for (const Move& move : comparison.moves) {
      if (move.is_large && scenarios.insert(move.base->cell.scenario).second) {
        std::ranges::copy_if(
            std::array{move.base->cell, move.other->cell}, std::back_inserter(cells),
            [&](const TrialCell& cell) { return !cell.target.starts_with(k_earlier) && !has(cells, cell); });
      }
    }
  }
  return cells;
}

} // namespace assay::features
