#include "checks/speed/heavy_speed.hpp"

#include "base/stats/summary.hpp"

namespace assay::checks {

namespace {

/// A loss must show at this confidence in two launches, so these rows add about 1 in 10,000 to the false
/// alarms.
constexpr double k_heavy_confidence = 0.98;

/// Holds the measurements that both arms gave, in pairs.
struct Pairs {
  stats::Sample base;
  stats::Sample own;
};

using BlocksOf = std::function<Blocks(const ArmUnderUse&)>;

Pairs pairs_of(std::span<const HeavyUse> launches, const BlocksOf& blocks_of) {
  Pairs pairs;
  for (const HeavyUse& launch : launches) {
    const Blocks base = blocks_of(launch.base);
    const Blocks own = blocks_of(launch.own);
    for (std::size_t i = 0; i < std::min(base.size(), own.size()); ++i) {
      if (base[i] > 0 && own[i] > 0) {
        pairs.base.push_back(*base[i]);
        pairs.own.push_back(*own[i]);
      }
    }
  }
  return pairs;
}

BlocksOf at_depth(std::size_t index, Blocks AtDepth::* blocks) {
  return [=](const ArmUnderUse& arm) {
    return index < arm.depths.size() ? arm.depths[index].*blocks : Blocks();
  };
}

Row unmeasured(const char* id, const char* why) {
  return {.id = id, .status = Status::skip, .reason = "not_applicable", .summary = why};
}

void mark_slower(Row& row, std::string headline) {
  row.status = Status::fail;
  row.change = Change::regression;
  row.reason = "slower";
  row.headline = std::move(headline);
}

/// Judges tokens a second by an interval, as the rounds are judged.
Row rate_row(const char* id, const std::string& name, const Pairs& pairs, double margin) {
  if (pairs.base.size() < 2) {
    return unmeasured(id, "the replies did not stream, or came without token counts");
  }
  stats::Sample ratios;
  std::ranges::transform(pairs.own, pairs.base, std::back_inserter(ratios), std::divides());
  const stats::Interval ratio = stats::mean_interval(stats::logarithms(ratios), k_heavy_confidence).exp();
  const double base = stats::geometric_mean(pairs.base);
  const double own = stats::geometric_mean(pairs.own);
  Row row{.id = id,
          .reason = "within_margin",
          .summary = fmt::format(
              "speed {:+.1f}% ({:.0f}% interval {:+.1f} to {:+.1f}); base {:.1f}, new {:.1f} tokens/s {}",
              100 * (ratio.estimate - 1), 100 * k_heavy_confidence, 100 * (ratio.low - 1),
              100 * (ratio.high - 1), base, own, name),
          .data = Json::object({{"unit", "tokens/s"},
                                {"better", "higher"},
                                {"base", base},
                                {"new", own},
                                {"margin", margin},
                                {"ratio", ratio.estimate},
                                {"low", ratio.low},
                                {"high", ratio.high},
                                {"confidence", k_heavy_confidence},
                                {"blocks", ratios.size()},
                                {"loss_ruled_out", std::max(0.0, 1 - ratio.low)}})};
  if (ratio.high < 1 && ratio.estimate < 1 - margin) {
    mark_slower(row, fmt::format("{:.0f}% slower {}", 100 * (1 - ratio.estimate), name));
  } else if (ratio.low <= 1 - margin) {
    row.status = Status::unresolved;
    row.reason = "too_noisy";
  }
  return row;
}

/// A wait is measured too few times for an interval. It fails if its median passes `factor` times the
/// baseline's, and `slack` more.
Row wait_row(const char* id, const std::string& name, const Pairs& pairs, double factor, Seconds slack) {
  if (pairs.base.empty()) {
    return unmeasured(id, "it could not be observed on these arms");
  }
  const double base = 1000 * stats::median(pairs.base);
  const double own = 1000 * stats::median(pairs.own);
  const double limit = (factor * base) + (1000 * slack.count());
  Row row{.id = id,
          .reason = "within_limit",
          .summary = fmt::format("{}: base {:.1f}, new {:.1f} ms, where {:.1f} is the limit", name, base, own,
                                 limit),
          .data = Json::object({{"unit", "ms"},
                                {"better", "lower"},
                                {"base", base},
                                {"new", own},
                                {"ratio", own / base},
                                {"limit", limit}})};
  if (own > limit) {
    mark_slower(row, fmt::format("{} takes {:.1f} times as long", name, own / base));
  }
  return row;
}

/// This row never holds up a pass, since the rounds have to rule out a large loss in reading prompts.
Row context_row(std::span<const HeavyUse> launches, int tokens, double margin) {
  if (launches[0].base.prefill.size() < 2) {
    return unmeasured("speed.context", "an arm reuses no prompt, so the context cannot be timed in parts");
  }
  Row row = rate_row("speed.context", fmt::format("in reading {} tokens of context", tokens),
                     pairs_of(launches, &ArmUnderUse::prefill), margin);
  row.data.set("loss_ruled_out", {});
  return row;
}

/// Returns each arm's speed at each depth, with its 95% interval, for the page.
Json decode_curve(std::span<const HeavyUse> launches) {
  const auto point = [](const stats::Sample& speeds) {
    const stats::Interval speed = stats::mean_interval(stats::logarithms(speeds), 0.95).exp();
    return Json::object({{"value", speed.estimate}, {"low", speed.low}, {"high", speed.high}});
  };
  Json curve = Json::array();
  for (std::size_t i = 0; i < launches[0].base.depths.size(); ++i) {
    if (const Pairs pairs = pairs_of(launches, at_depth(i, &AtDepth::decode)); pairs.base.size() > 1) {
      curve.push(Json::object({{"tokens", launches[0].base.depths[i].tokens},
                               {"base", point(pairs.base)},
                               {"new", point(pairs.own)}}));
    }
  }
  return curve;
}

} // namespace

Rows heavy_speed_rows(std::span<const HeavyUse> launches, const HeavyLoad& load, double margin) {
  // One launch can be lucky, and arms that take turns at being loaded also meet the machine's drift.
  const double wider = std::min(0.9, margin * (launches[0].interleaved ? 2 : 4));
  const std::vector<AtDepth>& depths = launches[0].base.depths;
  const std::size_t deepest = std::max<std::size_t>(depths.size(), 1) - 1;
  const int tokens = depths.empty() ? 0 : depths.back().tokens;
  const std::string place = fmt::format("at {} tokens of context", tokens);
  const auto load_time = [](const ArmUnderUse& arm) {
    return arm.loaded ? Blocks{arm.loaded->load_time.count()} : Blocks();
  };
  Rows rows{rate_row("speed.depth", place, pairs_of(launches, at_depth(deepest, &AtDepth::decode)), wider),
            context_row(launches, tokens, wider),
            wait_row("speed.turn", "the next turn " + place,
                     pairs_of(launches, at_depth(deepest, &AtDepth::first_token)), 1.5, Seconds(0.05)),
            wait_row("speed.late", fmt::format("a token late in a reply of {}", load.long_reply_tokens),
                     pairs_of(launches, [](const ArmUnderUse& arm) { return Blocks{arm.late_token}; }), 1.5,
                     Seconds(0.001)),
            load.streams < 2 ? unmeasured("speed.streams", "the baseline has one slot")
                             : rate_row("speed.streams", fmt::format("with {} streams", load.streams),
                                        pairs_of(launches, &ArmUnderUse::throughput), wider),
            wait_row("speed.stall", "a stream's wait for a long prompt",
                     pairs_of(
                         launches, [](const ArmUnderUse& arm) { return Blocks{arm.stall}; }),
                     2, Seconds(0.1)),
            wait_row("speed.load", "loading", pairs_of(launches, load_time), 1.5, Seconds(2))};
  if (rows[0].status != Status::skip) {
    rows[0].data.set("tokens", tokens).set("curve", decode_curve(launches));
  }
  return rows;
}

} // namespace assay::checks
