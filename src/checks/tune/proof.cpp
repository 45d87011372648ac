#include "checks/tune/proof.hpp"

#include "base/units.hpp"
#include "checks/parity/parity.hpp"
#include "checks/speed/bench.hpp"
#include "checks/tune/screening.hpp"

namespace assay::checks {

namespace {

constexpr int k_default_concurrency = 4;
constexpr double k_default_memory_growth = 1.25;

std::string family_of(const Arm& arm) {
  return arm.facts.family.empty() ? model_label(arm.facts) : arm.facts.family;
}

bool gains(const Row& row) {
  return row.reason == "faster" && speed_ratio(row).estimate > 1 + k_least_gain;
}

bool loses(const Row& row, double margin) {
  return row.status == Status::fail || row.reason == "client_bound" || speed_ratio(row).estimate < 1 - margin;
}

/// A candidate is only being tried, so failing a guard does not fail the run.
Row as_guard(Row row, const std::string& name, bool holds) {
  return {.id = k_speed_guard,
          .case_name = name,
          .arm = row.arm,
          .against = row.against,
          .status = holds ? Status::pass : Status::skip,
          .reason = holds ? "holds" : "refused",
          .summary = row.summary,
          .data = row.data.set("figures", {})};
}

class SettingProver {
public:
  SettingProver(Context& context, const Arm& start, const TunedModel& model, std::size_t setting)
      : m_context(context), m_tuning(*context.item().tuning), m_start(start), m_model(model),
        m_arm(model.arms[setting]), m_label(m_tuning.label(m_tuning.grid[setting]) +
                                            (m_tuning.models.size() > 1 ? " on " + model.label : "")),
        m_margin(context.item().margin) {}

  Task<Proof> run() {
    try {
      if (!m_start.is_program()) {
        co_await check_parity();
      }
      if (m_proof.objection.empty()) {
        co_await time();
      }
    } catch (const Unanswered& unanswered) {
      if (unanswered.arm != m_arm) {
        throw;
      }
      m_proof.objection = "it does not run: " + unanswered.message;
    }
    co_return m_proof;
  }

private:
  void guard(const std::string& what, const Row& row, bool holds, const std::string& objection) {
    m_proof.rows.push_back(as_guard(row, fmt::format("{}, {}", m_label, what), holds));
    m_proof.objection = holds || !m_proof.objection.empty() ? m_proof.objection : objection;
  }

  Task<bool> check_parity() {
    Arm candidate = co_await probe_capabilities(m_context, m_arm);
    Rows rows = co_await compare_answers(m_context, m_start, std::move(candidate), m_context.item().prompts);
    const auto failed = std::ranges::find(rows, Status::fail, &Row::status);
    Row& row = failed != rows.end() ? *failed : rows.at(0);
    row.arm = m_arm;
    row.against = m_start.name;
    m_proof.is_open = row.status != Status::pass && row.status != Status::fail;
    guard("parity", row, row.status == Status::pass,
          m_proof.is_open ? "its parity is unresolved" : "it changes the answers");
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

  /// Returns the goal's row and then the rows that must show no loss, each with its name.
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
      m_proof.rows.back().status = Status::skip;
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
    gain.id = k_speed_gain;
    gain.reason = gains(rows[0].second) ? "gain" : "no_gain";
    gain.summary = fmt::format("{}{}: {}", m_model.is_control ? "control " : "family ", family_of(m_start),
                               gain.summary);
    gain.data.set("family", family_of(m_start));
    m_proof.rows.push_back(gain);
    m_proof.gain = gains(rows[0].second) && !m_model.is_control ? std::optional(gain) : std::nullopt;
    m_proof.objection = loses(rows[0].second, m_margin) ? "it is slower" : "";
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
  Proof m_proof;
};

} // namespace

Task<Proof> prove(Context& context, const Arm& start, const TunedModel& model, std::size_t setting) {
  SettingProver prover(context, start, model, setting);
  co_return co_await prover.run();
}

} // namespace assay::checks
