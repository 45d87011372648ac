#pragma once

#include "base/stats/speed.hpp"
#include "checks/context.hpp"
#include "config/plan.hpp"
#include "protocol/reply.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// The two shapes of request that are timed.
enum class Shape { long_prompt, long_reply };

struct Metric {
  const char* id;
  const char* name;
  Shape shape;
  bool is_time; ///< True for milliseconds, where lower is better; else tokens a second.

  /// Computes a speed from socket times and the engine's token counts, if the reply allows.
  std::optional<double> (*speed_of)(const Reply& reply);

  /// Returns the short name, such as "ttft".
  std::string key() const { return std::string(id).substr(std::string_view("speed.").size()); }
  const char* unit() const { return is_time ? "ms" : "tokens/s"; }
  double in_unit(double speed) const { return is_time ? 1000 / speed : speed; }
};

extern const std::array<Metric, stats::k_speed_metrics> k_metrics;

/// Finds a metric of `k_metrics`, or "throughput" or "request", which only a load gives.
const Metric& metric_called(std::string_view key);

inline stats::Looks looks_at(Depth depth) {
  return by_depth<stats::Looks>(depth, {2, 3, 4}, {3, 6, 12}, {6, 12, 30});
}

/// Returns the depth's looks, or a quarter, a half and all of the rounds that the item allows.
stats::Looks looks_of(const Plan& plan, const Item& item);

/// True if timing may end between looks, once no loss is in sight.
bool may_stop_early(const Plan& plan, const Item& item);

/// Returns the fewest rounds after which timing may end.
int least_rounds(const Plan& plan, const Item& item);

/// How the rounds were measured.
struct SpeedDesign {
  stats::Looks looks;
  double margin = 0;
  bool fresh_launches = true;
  bool interleaved = true;
  std::optional<Recorded> recorded;
  bool says_medians = false;
  int comparisons = stats::k_speed_metrics; ///< These share the false-alarm rate.
  int disturbed_rounds = 0;
  /// A timed request has about this many tokens, where that is known.
  std::optional<int> prompt_tokens;
  std::optional<int> reply_tokens;
};

SpeedDesign design_of(const Context& context);

Row speed_row(const Metric& metric, const std::vector<stats::Round>& rounds, const SpeedDesign& design);

/// Returns each arm's median. There must be at least one round.
stats::Round medians_of(const std::vector<stats::Round>& rounds);

/// Reads the ratio of speeds from a row of `speed_row`, whatever the metric's unit.
stats::Interval speed_ratio(const Row& row);

/// Returns the rows to report when timing ended because an arm failed a request.
Rows rows_after_death(const std::string& arm, bool of_candidate, const Reply& reply, const std::string& log);

/// Says how the speed compares with the one recorded for this metric, if any.
void add_recorded(const std::optional<Recorded>& recorded, const std::string& metric, double speed, Row& row);

/// Says how the rounds were measured, and how many of them other work disturbed.
void add_design(const SpeedDesign& design, std::size_t rounds, Row& row);

} // namespace assay::checks
