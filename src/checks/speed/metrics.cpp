#include "checks/speed/metrics.hpp"

#include <fmt/format.h>

namespace assay::checks {

namespace {

/// This is a few scheduler time slices. On a busy host, an arm's wait for a core depends on what it did just
/// before. Arms that differ in one request can therefore differ by this much in the next, in every round.
constexpr Seconds k_scheduling{0.02};

std::optional<double> first_token_speed(const Reply& reply) {
  return reply.ok() && !reply.pieces.empty() ? std::optional(1 / reply.pieces.front().at.count())
                                             : std::nullopt;
}

std::optional<double> prefill_speed(const Reply& reply) {
  const int fresh = reply.usage.prompt_tokens.value_or(0) - reply.usage.cached_tokens.value_or(0);
  if (!reply.ok() || fresh <= 0) {
    return std::nullopt;
  }
  // The one token asked for may have no text, and then the reply's end stands for it.
  return fresh / (reply.pieces.empty() ? reply.elapsed : reply.pieces.front().at).count();
}

/// The clock starts at the first piece, so the tokens that came with it are not counted. A piece may hold
/// several tokens, and then its share of the text stands for its share of them.
std::optional<double> decode_speed(const Reply& reply) {
  const int timed_tokens = reply.usage.completion_tokens.value_or(0) - (reply.finish == "length" ? 0 : 1);
  if (!reply.ok() || timed_tokens < 2 || reply.pieces.size() < 2) {
    return std::nullopt;
  }
  std::size_t first_bytes = 0;
  int first_pieces = 0;
  for (const Piece& piece : reply.pieces) {
    first_bytes += piece.at == reply.pieces.front().at ? piece.text.size() : 0;
    first_pieces += piece.at == reply.pieces.front().at ? 1 : 0;
  }
  const bool several_a_piece = 4 * std::ssize(reply.pieces) < 3 * std::int64_t{timed_tokens};
  const double first = several_a_piece ? timed_tokens * static_cast<double>(first_bytes) /
                                             static_cast<double>(reply.output().size())
                                       : first_pieces;
  const Seconds span = reply.pieces.back().at - reply.pieces.front().at;
  return span > Seconds() && first < timed_tokens ? std::optional((timed_tokens - first) / span.count())
                                                  : std::nullopt;
}

double typical(const Metric& metric, const std::vector<stats::Round>& rounds, double stats::Round::* arm) {
  stats::Sample speeds;
  std::ranges::transform(rounds, std::back_inserter(speeds), arm);
  const double speed = stats::geometric_mean(speeds);
  return metric.in_unit(speed);
}

/// Converts a speed ratio to the metric's unit. For a time, new over base is the inverse of the speed ratio.
stats::Interval in_unit(const Metric& metric, const stats::Interval& speed) {
  return metric.is_time ? stats::Interval{1 / speed.estimate, 1 / speed.high, 1 / speed.low} : speed;
}

double percent(double ratio) {
  return 100 * (ratio - 1);
}

std::string describe_speed(const stats::SpeedJudgement& judgement) {
  const stats::Interval& ratio = judgement.ratio;
  const std::string interval = fmt::format("{:.3g}% interval", 100 * judgement.confidence);
  if (ratio.high < 1) {
    return fmt::format("{:.1f}% slower ({} {:.1f} to {:.1f})", -percent(ratio.estimate), interval,
                       -percent(ratio.high), -percent(ratio.low));
  }
  // After two rounds the upper end can be thousands of times the estimate, which says nothing.
  constexpr double widest_shown = 10;
  const std::string upper_end =
      ratio.high > widest_shown * ratio.estimate ? "and up" : fmt::format("to {:+.1f}", percent(ratio.high));
  return fmt::format("speed {:+.1f}% ({} {:+.1f} {})", percent(ratio.estimate), interval, percent(ratio.low),
                     upper_end);
}

/// Leaves a loss unresolved if a busy host's scheduling could make it.
void unresolve_on_busy_host(const Metric& metric, const std::vector<stats::Round>& rounds,
                            const SpeedDesign& design, Row& row) {
  const std::optional<int> units =
      metric.is_time ? 1 : (metric.shape == Shape::long_prompt ? design.prompt_tokens : design.reply_tokens);
  if (row.reason != "slower" || !units || 2 * std::int64_t{design.disturbed_rounds} <= std::ssize(rounds)) {
    return;
  }
  const stats::Round middle = medians_of(rounds);
  if (const Seconds lost(*units * ((1 / middle.candidate) - (2 / (middle.base + middle.null))));
      lost < k_scheduling) {
    row.status = Status::unresolved;
    row.change = Change::none;
    row.reason = "busy_host";
    row.headline.clear();
    row.summary += fmt::format("; a busy host can add {:.0f} ms to a request, so run again on a quiet one",
                               1000 * k_scheduling.count());
  }
}

void apply_judgement(const stats::SpeedJudgement& judgement, const Metric& metric, const SpeedDesign& design,
                     Row& row) {
  row.summary = describe_speed(judgement) + "; " + row.summary;
  switch (judgement.finding) {
  case stats::SpeedFinding::holds:
    row.reason = judgement.ratio.low > 1 ? "faster" : "within_margin";
    row.summary.insert(
        0, design.says_medians && judgement.ratio.low <= 1 && judgement.ratio.high >= 1 ? "no change: " : "");
    // With the arms the other way round, this would have failed.
    row.change = judgement.ratio.low > 1 && 1 / judgement.ratio.estimate < 1 - design.margin ? Change::fixed
                                                                                             : Change::none;
    break;
  case stats::SpeedFinding::slower:
    row.status = Status::fail;
    row.change = Change::regression;
    row.reason = "slower";
    row.headline = fmt::format("{} {:.0f}% slower", metric.name, -percent(judgement.ratio.estimate));
    break;
  case stats::SpeedFinding::open:
    row.status = Status::unresolved;
    row.reason = "too_noisy";
    row.summary += judgement.rounds_needed
                       ? fmt::format("; about {} rounds in all would decide", *judgement.rounds_needed)
                       : "; it lies too near the margin for more rounds to decide";
    row.data.set("rounds_needed", judgement.rounds_needed);
    break;
  case stats::SpeedFinding::voided:
    row.status = Status::unresolved;
    row.reason = "void";
    row.summary =
        fmt::format("void: the baseline differs from itself by {:+.1f}%; run again on a quiet machine",
                    percent(judgement.null_ratio.estimate));
    break;
  }
}

} // namespace

const std::array<Metric, stats::k_speed_metrics> k_metrics{{
    {"speed.prefill", "prefill", Shape::long_prompt, false, prefill_speed},
    {"speed.decode", "decode", Shape::long_reply, false, decode_speed},
    {"speed.ttft", "first token", Shape::long_reply, true, first_token_speed},
}};

Row speed_row(const Metric& metric, const std::vector<stats::Round>& rounds, const SpeedDesign& design) {
  Row row{.id = metric.id};
  if (rounds.empty()) {
    row.status = Status::skip;
    row.reason = "not_observable";
    row.summary = "the replies did not stream, or came without token counts";
    return row;
  }
  const char* unit = metric.unit();
  const double base = typical(metric, rounds, &stats::Round::base);
  const double candidate = typical(metric, rounds, &stats::Round::candidate);
  const stats::Round middle = medians_of(rounds);

  row.summary = design.says_medians
                    ? fmt::format("medians of base / new / null {:.1f} / {:.1f} / {:.1f} {}",
                                  metric.in_unit(middle.base), metric.in_unit(middle.candidate),
                                  metric.in_unit(middle.null), unit)
                    : fmt::format("base {:.1f}, new {:.1f} {}", base, candidate, unit);
  row.data = Json::object({{"unit", unit},
                           {"better", metric.is_time ? "lower" : "higher"},
                           {"base", base},
                           {"null", typical(metric, rounds, &stats::Round::null)},
                           {"new", candidate},
                           {"margin", design.margin},
                           {"medians", Json::object({{"base", metric.in_unit(middle.base)},
                                                     {"new", metric.in_unit(middle.candidate)},
                                                     {"null", metric.in_unit(middle.null)}})}});
  add_design(design, rounds.size(), row);
  add_recorded(design.recorded, metric.key(), middle.candidate, row);
  if (rounds.size() < 2) {
    row.status = Status::unresolved;
    row.reason = "one_round";
    row.summary += "; one round gives no interval, so nothing is ruled out; allow more time";
    return row;
  }
  const stats::SpeedJudgement judgement =
      stats::judge_speed(rounds, design.looks, design.margin, design.comparisons);
  const stats::Interval ratio = in_unit(metric, judgement.ratio);
  const stats::Interval null = in_unit(metric, judgement.null_ratio);
  row.data.update(Json::object({{"ratio", ratio.estimate},
                                {"low", ratio.low},
                                {"high", ratio.high},
                                {"confidence", judgement.confidence},
                                {"null_ratio", null.estimate},
                                {"null_low", null.low},
                                {"null_high", null.high}}));
  if (judgement.finding != stats::SpeedFinding::voided) {
    row.data.set("loss_ruled_out", std::max(0.0, 1 - judgement.ratio.low));
  }
  apply_judgement(judgement, metric, design, row);
  unresolve_on_busy_host(metric, rounds, design, row);
  return row;
}

stats::Looks looks_of(const Plan& plan, const Item& item) {
  if (!item.rounds) {
    return looks_at(plan.depth);
  }
  const int first = std::min(3, *item.rounds);
  return {std::max(first, *item.rounds / 4), std::max(first, *item.rounds / 2), *item.rounds};
}

bool may_stop_early(const Plan& plan, const Item& item) {
  return item.compares() && !item.rounds && plan.depth == Depth::standard;
}

int least_rounds(const Plan& plan, const Item& item) {
  return may_stop_early(plan, item) ? 2 : looks_of(plan, item).front();
}

SpeedDesign design_of(const Context& context) {
  const Item& item = context.item();
  return {.looks = looks_of(context.plan(), item),
          .margin = item.margin,
          .recorded = item.recorded,
          .says_medians = !item.name.empty()};
}

stats::Round medians_of(const std::vector<stats::Round>& rounds) {
  const auto median = [&](double stats::Round::* arm) {
    stats::Sample speeds;
    std::ranges::transform(rounds, std::back_inserter(speeds), arm);
    return stats::median(speeds);
  };
  return {median(&stats::Round::base), median(&stats::Round::null), median(&stats::Round::candidate)};
}

void add_recorded(const std::optional<Recorded>& recorded, const std::string& metric, double speed,
                  Row& row) {
  if (recorded && recorded->speeds.contains(metric)) {
    const double then = recorded->speeds.at(metric);
    row.summary +=
        fmt::format("; {:.2f} times the {:g} in {} (not interleaved)", speed / then, then, recorded->source);
    row.data.set("recorded", Json::object({{"source", recorded->source},
                                           {"value", then},
                                           {"ratio", speed / then},
                                           {"interleaved", false}}));
  } else if (recorded && metric == "decode") {
    row.summary += fmt::format("; {} has no figure for it", recorded->source);
  }
}

stats::Interval speed_ratio(const Row& row) {
  const auto at = [&](const char* key) { return row.data[key].number().value_or(1); };
  return row.data["better"] == Json("lower") ? stats::Interval{1 / at("ratio"), 1 / at("high"), 1 / at("low")}
                                             : stats::Interval{at("ratio"), at("low"), at("high")};
}

Rows rows_after_death(const std::string& arm, bool of_candidate, const Reply& reply, const std::string& log) {
  Rows rows;
  for (const Metric& metric : k_metrics) {
    rows.push_back({.id = metric.id,
                    .status = of_candidate ? Status::fail : Status::skip,
                    .change = of_candidate ? Change::regression : Change::none,
                    .reason = "died",
                    .summary = fmt::format("on arm {}, {}", arm, reply.trouble()),
                    .details = log.empty() ? std::vector<std::string>() : split(log, '\n'),
                    .headline = of_candidate ? "the engine died" : ""});
  }
  return rows;
}

const Metric& metric_called(std::string_view key) {
  static const std::array of_loads{
      Metric{"speed.throughput", "throughput", Shape::long_reply, false, nullptr},
      Metric{"speed.request", "a request", Shape::long_reply, true, nullptr}};
  const auto* found = std::ranges::find(k_metrics, key, &Metric::key);
  return found != k_metrics.end() ? *found : of_loads.at(key == "throughput" ? 0 : 1);
}

void add_design(const SpeedDesign& design, std::size_t rounds, Row& row) {
  row.data.update(
      Json::object({{"rounds", rounds},
                    {"observation", design.fresh_launches ? "launch" : "block"},
                    {"interleaved", design.interleaved},
                    {"disturbed_rounds", std::min<std::size_t>(design.disturbed_rounds, rounds)}}));
}

} // namespace assay::checks
