#pragma once

#include "checks/common/capabilities.hpp"
#include "checks/speed/metrics.hpp"
#include "checks/speed/timed_round.hpp"

namespace assay::checks {

/// Returns the shapes of load that a step asks for.
std::vector<Cell> cells_of(const Bench& bench, Depth depth);

/// Returns the shapes in which a step sends the requests of its log.
std::vector<Cell> cells_of(const Bench& bench, const Traffic& traffic);

/// Holds everything measured of one arm under one shape of load.
struct Measurements {
  std::map<std::string, std::map<int, double>> speeds; ///< Keyed by metric and round; higher is faster.
  std::vector<Timing> timings;                         ///< This omits the `mixed` requests.
  int mixed = 0; ///< Requests that were cached when meant cold, or the reverse.
  std::int64_t tokens = 0;
  LoadResult load; ///< This is the sum of the loads, without their timings.
  Telemetry telemetry;
  std::string trouble; ///< Why a load failed, if one did.

  /// `length` is that of the replies that were asked for, and `priming` the load that came just before.
  void add(int round, const Cell& cell, int length, const Reply& reply, const Reply* priming);
  /// True if assay, and not the engine, set the pace.
  bool is_client_bound() const;
  /// Returns percentiles, rates, telemetry and assay's own overhead, for a row's data.
  Json figures() const;
};

/// Times a baseline, its null arm and other arms in rounds. Each round launches them all afresh, warms them
/// up and gives each cell to each in a balanced order. Unlike `Speed` in speed.cpp, it times whole loads or
/// benchmark commands on any number of arms, at the sizes that the step gives.
class Rounds {
public:
  static constexpr std::size_t k_base = 0;
  static constexpr std::size_t k_null = 1;
  static constexpr std::size_t k_first_other = 2;

  /// `purpose` sets its prompts apart from those of other rounds in the run.
  Rounds(Context& context, const Arm& base, const std::vector<std::string>& others, std::vector<Cell> cells,
         std::string_view purpose);

  /// Adds a round, unless an arm dies in it. Throws Unanswered.
  Task<std::optional<ArmDeath>> add_round();

  int count() const { return m_count; }
  const std::vector<std::string>& names() const { return m_names; }
  const std::vector<Cell>& cells() const { return m_cells; }
  const Measurements& of(std::size_t cell, std::size_t arm) const { return m_measurements.at(cell).at(arm); }

  /// Returns the rounds in which the baseline, the null arm and this one all gave the metric.
  std::vector<stats::Round> paired(std::size_t cell, std::size_t arm, const std::string& metric) const;

  /// Returns the step's design, with the conditions of these rounds filled in.
  SpeedDesign design(int comparisons) const;

private:
  Request load_for(const Cell& cell, const std::string& shared, const std::string& body, int requests,
                   int tokens);
  Request logged_load(const Cell& cell, int tokens);

  Context& m_context;
  bool m_is_program;
  bool m_is_chat;
  std::vector<std::string> m_names;
  std::vector<Cell> m_cells;
  stats::Random m_random;
  std::vector<std::vector<Measurements>> m_measurements;
  int m_count = 0;
  RoundConditions m_conditions;
};

} // namespace assay::checks
