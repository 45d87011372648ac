#pragma once

#include "checks/common/capabilities.hpp"
#include "checks/speed/metrics.hpp"

namespace assay::checks {

/// An attached server cannot be frozen, and its threads spin for 200 ms after a request.
constexpr Seconds k_settle{0.25};

/// The shapes of load that a step asks for.
std::vector<Cell> cells_of(const Bench& bench, Depth depth);

/// All that one arm did under one shape of load.
struct Measurements {
  std::map<std::string, std::map<int, double>> speeds; ///< By metric and round; higher is faster.
  std::vector<Timing> timings;                         ///< Without those that are `mixed`.
  int mixed = 0; ///< Requests that were cached when meant cold, or the reverse.
  std::int64_t tokens = 0;
  LoadResult load; ///< Summed, and without its timings.
  Telemetry telemetry;
  std::string trouble; ///< Why a load failed, if one did.

  /// `length` is that of the replies that were asked for, and `priming` the load that came just before.
  void add(int round, const Cell& cell, int length, const Reply& reply, const Reply* priming);
  /// Whether assay, and not the engine, set the pace.
  bool is_client_bound() const;
  /// Percentiles, rates, telemetry and assay's own share, for a row's data.
  Json figures() const;
};

/// Times a baseline, its null arm and other arms in rounds. Each round launches them all afresh, warms them
/// up and gives each cell to each in a balanced order.
class Rounds {
public:
  static constexpr std::size_t k_base = 0;
  static constexpr std::size_t k_null = 1;
  static constexpr std::size_t k_first_other = 2;

  /// `purpose` sets its prompts apart from those of other rounds in the run.
  Rounds(Context& context, const Arm& base, const std::vector<std::string>& others, std::vector<Cell> cells,
         std::string_view purpose);

  struct Death {
    std::size_t arm = 0;
    Reply reply;
    std::string log;
  };

  /// Adds a round, unless an arm dies in it. Throws Unanswered.
  Task<std::optional<Death>> add_round();

  int count() const { return m_count; }
  const std::vector<std::string>& names() const { return m_names; }
  const std::vector<Cell>& cells() const { return m_cells; }
  const Measurements& of(std::size_t cell, std::size_t arm) const { return m_measurements.at(cell).at(arm); }

  /// The rounds in which the baseline, the null arm and this one all gave the metric.
  std::vector<stats::Round> paired(std::size_t cell, std::size_t arm, const std::string& metric) const;

  /// The step's design, with how these rounds went.
  SpeedDesign design(int comparisons) const;

private:
  Request load_for(const Cell& cell, const std::string& shared, const std::string& body, int requests,
                   int tokens);

  Context& m_context;
  bool m_is_program;
  bool m_is_chat;
  std::vector<std::string> m_names;
  std::vector<Cell> m_cells;
  stats::Random m_random;
  std::vector<std::vector<Measurements>> m_measurements;
  int m_count = 0;
  int m_disturbed = 0;
  bool m_interleaved = true;
};

} // namespace assay::checks
