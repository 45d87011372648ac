// Finds a setting that is faster, and proves on fresh rounds that it is and that it costs nothing else.

#include "checks/groups.hpp"
#include "checks/parity/parity.hpp"
#include "checks/speed/bench.hpp"
#include "checks/tune/screening.hpp"
#include "util/units.hpp"

#include <set>

namespace assay::checks {

namespace {

constexpr const char* k_choice = "speed.tune";
constexpr const char* k_gain = "speed.gain";
constexpr const char* k_guard = "speed.guard";
constexpr std::size_t k_most_candidates = 3;
constexpr int k_default_concurrency = 4;
constexpr double k_default_memory_growth = 1.25;

struct Trial {
  Rows rows;
  std::string objection; ///< Empty if it is harmless.
  bool is_open = false;  ///< The objection is only that the data did not decide.
  std::optional<Row> gain;
};

std::string family_of(const Arm& arm) {
  return arm.facts.family.empty() ? model_label(arm.facts) : arm.facts.family;
}

/// The ratio of speeds, whatever the metric's unit.
stats::Interval speed_ratio(const Row& row) {
  const auto at = [&](const char* key) { return row.data[key].number().value_or(1); };
  return row.data["better"] == Json("lower") ? stats::Interval{1 / at("ratio"), 1 / at("high"), 1 / at("low")}
                                             : stats::Interval{at("ratio"), at("low"), at("high")};
}

bool gains(const Row& row) {
  return row.reason == "faster" && speed_ratio(row).estimate > 1 + k_least_gain;
}

bool loses(const Row& row, double margin) {
  return row.status == Status::fail || row.reason == "client_bound" || speed_ratio(row).estimate < 1 - margin;
}

/// What is tried is not what is shipped, so a candidate's failing a guard fails nothing.
Row as_guard(Row row, const std::string& name, bool holds) {
  return {.id = k_guard,
          .case_name = name,
          .arm = row.arm,
          .against = row.against,
          .status = holds ? Status::pass : Status::skip,
          .reason = holds ? "holds" : "refused",
          .summary = row.summary,
          .data = row.data.set("figures", {})};
}

class Confirmation {
public:
  Confirmation(Context& context, const Arm& start, const TunedModel& model, std::size_t setting)
      : m_context(context), m_tuning(*context.item().tuning), m_start(start), m_model(model),
        m_arm(model.arms[setting]), m_label(m_tuning.label(m_tuning.grid[setting]) +
                                            (m_tuning.models.size() > 1 ? " on " + model.label : "")),
        m_margin(context.item().margin) {}

  Task<Trial> run() {
    try {
      if (!m_start.is_program()) {
        co_await check_parity();
      }
      if (m_trial.objection.empty()) {
        co_await time();
      }
    } catch (const Unanswered& unanswered) {
      if (unanswered.arm != m_arm) {
        throw;
      }
      m_trial.objection = "it does not run: " + unanswered.message;
    }
    co_return m_trial;
  }

private:
  void guard(const std::string& what, const Row& row, bool holds, const std::string& objection) {
    m_trial.rows.push_back(as_guard(row, fmt::format("{}, {}", m_label, what), holds));
    m_trial.objection = holds || !m_trial.objection.empty() ? m_trial.objection : objection;
  }

  Task<bool> check_parity() {
    Arm candidate = co_await meet(m_context, m_arm);
    Rows rows = co_await compare_answers(m_context, m_start, std::move(candidate), m_context.item().prompts);
    const auto failed = std::ranges::find(rows, Status::fail, &Row::status);
    Row& row = failed != rows.end() ? *failed : rows.at(0);
    row.arm = m_arm;
    row.against = m_start.name;
    m_trial.is_open = row.status != Status::pass && row.status != Status::fail;
    guard("parity", row, row.status == Status::pass,
          m_trial.is_open ? "its parity is unresolved" : "it changes the answers");
    co_return true;
  }

  std::vector<Cell> cells() const {
    const Bench& bench = *m_context.item().bench;
    std::vector<Cell> result{tuned_cell(m_context)};
    for (const int concurrency :
         bench.concurrencies.empty() ? std::vector{k_default_concurrency} : bench.concurrencies) {
      if (concurrency > 1) {
        result.push_back({result[0].prompt, result[0].depth, concurrency});
      }
    }
    return result;
  }

  /// The goal's row, then those that must show no loss, each with what it is called.
  std::vector<std::pair<std::string, Row>> judge(const Rounds& rounds) const {
    const SpeedDesign design = rounds.design(stats::k_speed_metrics);
    const Metric& goal = metric_called(name_of(m_tuning.goal));
    std::vector<std::pair<std::string, Row>> rows{
        {goal.name, compared_row(rounds, 0, Rounds::k_first_other, goal, design)}};
    for (const char* other : {"prefill", "decode"}) {
      if (other != goal.key() && !rounds.paired(0, Rounds::k_base, other).empty()) {
        rows.emplace_back(other,
                          compared_row(rounds, 0, Rounds::k_first_other, metric_called(other), design));
      }
    }
    for (std::size_t cell = 1; cell < rounds.cells().size(); ++cell) {
      rows.emplace_back(
          fmt::format("{} at once", rounds.cells()[cell].concurrency),
          compared_row(rounds, cell, Rounds::k_first_other, metric_called("throughput"), design));
    }
    if (!m_model.default_arm.empty()) {
      std::vector<stats::Round> paired = rounds.paired(0, Rounds::k_first_other, goal.key());
      const std::vector<stats::Round> defaults = rounds.paired(0, Rounds::k_first_other + 1, goal.key());
      paired.resize(paired.size() == defaults.size() ? paired.size() : 0);
      for (std::size_t i = 0; i < paired.size(); ++i) {
        paired[i].base = paired[i].null = defaults[i].candidate;
      }
      Row& row =
          rows.emplace_back("against the engine's own default", speed_row(goal, paired, design)).second;
      row.arm = m_arm;
      row.against = m_model.default_arm;
    }
    return rows;
  }

  bool is_settled(const Rounds& rounds) const {
    const auto rows = judge(rounds);
    const bool any_fails =
        std::ranges::any_of(rows, [](const auto& entry) { return entry.second.status == Status::fail; });
    const bool none_loses =
        std::ranges::none_of(rows, [&](const auto& entry) { return loses(entry.second, m_margin); });
    const Row& goal = rows[0].second;
    const bool no_gain = speed_ratio(goal).high < 1 + k_least_gain;
    return any_fails ||
           (none_loses && (m_model.is_control ? goal.status == Status::pass : gains(goal) || no_gain));
  }

  void check_memory(const Rounds& rounds) {
    const auto peak = [&](std::size_t arm) {
      std::optional<double> most;
      for (std::size_t cell = 0; cell < rounds.cells().size(); ++cell) {
        const Telemetry& telemetry = rounds.of(cell, arm).telemetry;
        if (const auto own = telemetry.peak("engine_memory_bytes")) {
          most = std::max(most.value_or(0), *own + telemetry.peak("gpu_memory_bytes").value_or(0));
        }
      }
      return most;
    };
    const auto used = peak(Rounds::k_first_other);
    if (!used || !peak(Rounds::k_base)) {
      guard("memory", {.arm = m_arm, .summary = "its memory cannot be read"}, !m_tuning.max_memory,
            "its memory cannot be held to --max-memory");
      m_trial.rows.back().status = Status::skip;
      return;
    }
    const auto bound = m_tuning.max_memory.value_or(
        static_cast<std::int64_t>(k_default_memory_growth * *peak(Rounds::k_base)));
    const Row row{.arm = m_arm,
                  .summary = fmt::format("a peak of {}, with a bound of {}",
                                         format_bytes(static_cast<std::int64_t>(*used)), format_bytes(bound)),
                  .data = Json::object({{"peak_bytes", used}, {"bound_bytes", bound}})};
    guard("memory", row, *used <= static_cast<double>(bound), "it is past the memory bound");
  }

  Task<bool> time() {
    std::vector<std::string> others{m_arm, m_model.default_arm};
    std::erase(others, "");
    Rounds rounds(m_context, m_start, others, cells(), "confirming " + m_arm);
    const stats::Looks looks = rounds.design(1).looks;
    while (rounds.count() < looks.back() && !(has(looks, rounds.count()) && is_settled(rounds))) {
      m_context.activity = {"confirming " + m_label, static_cast<std::size_t>(rounds.count()),
                            static_cast<std::size_t>(looks.back())};
      if (const auto death = co_await rounds.add_round()) {
        throw Unanswered{Unanswered::Why::not_working, rounds.names()[death->arm], death->reply.trouble()};
      }
    }
    const auto rows = judge(rounds);
    Row gain = as_guard(rows[0].second, m_label, gains(rows[0].second));
    gain.id = k_gain;
    gain.reason = gains(rows[0].second) ? "gain" : "no_gain";
    gain.summary = fmt::format("{}{}: {}", m_model.is_control ? "control " : "family ", family_of(m_start),
                               gain.summary);
    gain.data.set("family", family_of(m_start));
    m_trial.rows.push_back(gain);
    m_trial.gain = gains(rows[0].second) && !m_model.is_control ? std::optional(gain) : std::nullopt;
    m_trial.objection = loses(rows[0].second, m_margin) ? "it is slower" : "";
    for (std::size_t i = 1; i < rows.size(); ++i) {
      guard(rows[i].first, rows[i].second, !loses(rows[i].second, m_margin),
            fmt::format("it is slower ({})", rows[i].first));
    }
    check_memory(rounds);
    co_return true;
  }

  Context& m_context;
  const Tuning& m_tuning;
  const Arm& m_start;
  const TunedModel& m_model;
  std::string m_arm;
  std::string m_label;
  double m_margin;
  Trial m_trial;
};

/// The rule speaks for the least of the gains that it rests on.
Row choice_of(const Tuning& tuning, std::size_t setting, const Rows& gained,
              const std::set<std::string>& families, const Rows& guards) {
  const Row& least =
      *std::ranges::min_element(gained, {}, [](const Row& row) { return speed_ratio(row).estimate; });
  const stats::Interval ratio = speed_ratio(least);
  const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
  Json settings = Json::object();
  for (const auto& [name, value] : tuning.settings(tuning.grid[setting])) {
    settings.set(name, value);
  }
  const std::string start = tuning.label(tuning.grid[0]);
  Json gain = Json::object({{"metric", name_of(tuning.goal)},
                            {"against", start},
                            {"ratio", rounded(ratio.estimate)},
                            {"low", rounded(ratio.low)},
                            {"high", rounded(ratio.high)},
                            {"confidence", rounded(least.data["confidence"].number().value_or(0))}});
  std::string summary = fmt::format("{} is {:.0f}% faster than {} (interval {:.0f} to {:.0f})",
                                    tuning.label(tuning.grid[setting]), 100 * (ratio.estimate - 1), start,
                                    100 * (ratio.low - 1), 100 * (ratio.high - 1));
  for (const Row& row : guards) {
    if (row.arm == least.arm && row.against != least.against && !row.against.empty()) {
      gain.set("ratio_to_default", rounded(speed_ratio(row).estimate));
      summary += fmt::format(", and {:+.0f}% against the engine's own default",
                             100 * (speed_ratio(row).estimate - 1));
    }
  }
  const std::vector<std::string> only(families.begin(), families.end());
  summary += only.empty() ? "" : ", for " + join(only, " and ") + " only";
  return {.id = k_choice,
          .reason = "winner",
          .summary = summary,
          .headline = summary,
          .data = Json::object({{"set", settings}, {"gain", gain}, {"families", only}})};
}

/// A setting that harms one family and helps another is kept for those that it helps.
Task<Trial> confirm(Context& context, const std::vector<Arm>& starts, std::size_t setting) {
  const Tuning& tuning = *context.item().tuning;
  Trial all;
  Rows gained;
  std::set<std::string> helped;
  std::set<std::string> harmed;
  for (std::size_t m = 0; m < starts.size(); ++m) {
    if (tuning.models[m].is_control && gained.empty()) {
      break;
    }
    Confirmation confirmation(context, starts[m], tuning.models[m], setting);
    const Trial trial = co_await confirmation.run();
    all.rows.insert(all.rows.end(), trial.rows.begin(), trial.rows.end());
    if (trial.objection.empty() && trial.gain) {
      gained.push_back(*trial.gain);
      helped.insert(starts[m].facts.family);
    } else if (!trial.objection.empty()) {
      harmed.insert(starts[m].facts.family);
      all.objection = trial.objection + (starts.size() > 1 ? " on " + tuning.models[m].label : "");
      all.is_open = trial.is_open;
    }
    if (!trial.objection.empty() && tuning.models[m].is_control) {
      co_return all;
    }
  }
  const bool narrow = tuning.by_family || !harmed.empty();
  if (!gained.empty() && !(narrow && helped.contains("")) &&
      std::ranges::none_of(helped, [&](const std::string& family) { return harmed.contains(family); })) {
    all.gain = choice_of(tuning, setting, gained, narrow ? helped : std::set<std::string>(), all.rows);
  } else if (all.objection.empty()) {
    all.objection = gained.empty() ? "fresh rounds show no gain" : "its model's family is not known";
  }
  co_return all;
}

Task<Rows> run(Context& context) {
  const Tuning& tuning = *context.item().tuning;
  std::vector<Arm> starts;
  starts.reserve(tuning.models.size());
  for (const TunedModel& model : tuning.models) {
    starts.push_back(co_await meet(context, model.arms[0]));
  }
  const Curve curve = co_await screen(context, starts);
  Rows rows = screening_rows(tuning, curve);
  std::vector<std::size_t> candidates = curve.ranking();
  candidates.resize(std::min(candidates.size(), has(curve.plateau(), 0) ? 1 : k_most_candidates));
  std::vector<std::string> refusals;
  bool is_open = false;
  std::optional<Row> choice;
  for (auto setting = candidates.begin(); setting != candidates.end() && !choice; ++setting) {
    const Trial trial = co_await confirm(context, starts, *setting);
    rows.insert(rows.end(), trial.rows.begin(), trial.rows.end());
    choice = trial.gain;
    is_open = is_open || trial.is_open;
    refusals.push_back(
        fmt::format("{} is refused, as {}", tuning.label(tuning.grid[*setting]), trial.objection));
  }
  const std::string start = tuning.label(tuning.grid[0]);
  const std::string kept =
      fmt::format("keep {}: {}", start, refusals.empty() ? "no setting is faster" : join(refusals, "; "));
  rows.insert(rows.begin(), choice.value_or(Row{.id = k_choice,
                                                .status = is_open ? Status::unresolved : Status::pass,
                                                .reason = "keep_default",
                                                .summary = kept,
                                                .headline = kept}));
  co_return rows;
}

} // namespace

Checks tune_checks() {
  return {
      {.questions = {{k_choice, "Which setting of the knobs is faster and costs nothing else, if any is?"},
                     {"speed.knob", "Does a knob change speed at all?"},
                     {"speed.curve", "How fast is each setting, and which are on the plateau?"},
                     {k_gain, "Does a candidate's gain hold on fresh rounds, for each model?"},
                     {k_guard, "Does it keep parity, memory, the other metric and concurrent load?"}},
       .run = run,
       .applies = [](const Item& item) { return item.tuning.has_value(); }}};
}

} // namespace assay::checks
