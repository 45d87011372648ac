#pragma once

#include "evidence/reply.hpp"
#include "evidence/row.hpp"
#include "plan/plan.hpp"
#include "stats/speed.hpp"

namespace assay::checks {

/// The two shapes of request that are timed.
enum class Shape { long_prompt, long_reply };

struct Metric {
  const char* id;
  const char* name;
  Shape shape;
  bool is_time; ///< Reported in milliseconds, where lower is better, and not in tokens a second.

  /// A speed, from socket times and the engine's token counts; absent if the reply cannot give one.
  std::optional<double> (*speed_of)(const Reply& reply);
};

extern const std::array<Metric, stats::k_speed_metrics> k_metrics;

inline stats::Looks looks_at(Depth depth) {
  return by_depth<stats::Looks>(depth, {2, 3, 4}, {3, 6, 12}, {6, 12, 30});
}

/// How the rounds were measured.
struct SpeedDesign {
  stats::Looks looks;
  double margin = 0;
  bool fresh_launches = true;
  bool interleaved = true;
};

Row speed_row(const Metric& metric, const std::vector<stats::Round>& rounds, const SpeedDesign& design);

} // namespace assay::checks
