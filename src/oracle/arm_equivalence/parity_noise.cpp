#include "base/stats/summary.hpp"
#include "base/text.hpp"
#include "oracle/arm_equivalence/parity.hpp"
#include "oracle/arm_equivalence/tally.hpp"

#include <fmt/format.h>

#include <functional>

namespace assay::oracle {

namespace {

/// Harmless changes lie near 1 times the noise, and the mildest damage worth catching near 10.
constexpr double k_limit = 3;
constexpr double k_confidence = 0.99;

/// Rounding activations to 8 bits causes this much noise. It is used where an engine is bit-identical under
/// every control. Since it is an assumption, an arm fails only at twice the limit.
constexpr double k_assumed_noise = 2.5e-3;

/// With fewer prompts than this, each is cut into runs of positions to have a sample.
constexpr int k_enough_prompts = 8;
constexpr std::size_t k_run_length = 16;

/// A large shift is past both of these. Noise's own largest is about 20 times its mean.
constexpr double k_large_times_noise = 75;
constexpr double k_large_nats = 0.05;
constexpr double k_large_shift_significance = 0.02;

/// An outsized shift is past both of these; such shifts in enough prompts need no test of rates.
constexpr double k_outsized_times_controls = 10;
constexpr double k_outsized_nats = 0.5;
constexpr int k_outsized_prompts = 3;

/// Text alone never fails an arm below this share of changed tokens. 8-bit rounding changes about half as
/// many.
constexpr double k_flip_floor = 0.06;

void conclude(Row& row, Status status, std::string reason, std::string summary) {
  row.status = status;
  row.reason = std::move(reason);
  row.summary = std::move(summary);
}

struct Noise {
  double level = 0;
  stats::Sample sample; ///< Of which `level` is the geometric mean.
  std::string source;
  bool measured = false;
  std::vector<Trace> disturbed; ///< Every plausible control's traces that show any shift.

  double failing_ratio() const { return measured ? k_limit : 2 * k_limit; }
};

Noise noise_of(const std::vector<Control>& controls, double floor) {
  Noise noise{floor, {floor}, "the floor"};
  for (const Control& control : controls) {
    const auto level = control.level();
    if (level > k_implausible_noise) {
      continue;
    }
    noise.measured = noise.measured || level.has_value();
    if (level > noise.level) {
      noise.level = *level;
      noise.sample = control.disturbed();
      noise.source = control.name;
    }
    std::ranges::copy_if(control.traces, std::back_inserter(noise.disturbed), [](const Trace& trace) {
      return std::ranges::any_of(trace.shifts(), [](double shift) { return shift > 0; });
    });
  }
  // Rounded log-probabilities hide a control's effect, but the floor is then itself a measure of their noise.
  noise.measured = noise.measured || floor > k_noise_floor;
  if (!noise.measured) {
    noise = {k_assumed_noise,
             {k_assumed_noise},
             "the floor for an engine that no control disturbs",
             false,
             noise.disturbed};
  }
  return noise;
}

using Filter = std::function<bool(const Prompt&)>;

/// Returns the shift as a multiple of the noise, over the prompts that `wanted` picks.
std::optional<stats::Interval> noise_ratio(const std::vector<Trace>& traces, const Filter& wanted,
                                           const Noise& noise, bool in_runs) {
  stats::Sample means;
  for (const Trace& trace : traces) {
    const std::vector<double> shifts = wanted(trace.prompt) ? trace.shifts() : std::vector<double>();
    const std::size_t runs = in_runs ? std::max<std::size_t>(1, shifts.size() / k_run_length) : 1;
    for (std::size_t run = 0; run < runs && !shifts.empty(); ++run) {
      const auto edge = [&](std::size_t i) {
        return shifts.begin() + static_cast<std::ptrdiff_t>(i * shifts.size() / runs);
      };
      // Identical prompts would count as minus infinity, and hide those that are not.
      means.push_back(std::max(stats::mean({edge(run), edge(run + 1)}), noise.level / k_limit));
    }
  }
  if (means.size() < 3) {
    return std::nullopt;
  }
  return stats::difference_interval(stats::logarithms(means), stats::logarithms(noise.sample), k_confidence)
      .exp();
}

struct Tail {
  int events = 0; ///< At most two a prompt, since one shift drags its neighbours along.
  int prompts = 0;
  int positions = 0;
  double largest = 0;

  Tail(const std::vector<Trace>& traces, double threshold) {
    for (const Trace& trace : traces) {
      int large = 0;
      for (const double shift : trace.shifts()) {
        large += shift > threshold ? 1 : 0;
        largest = std::max(largest, shift);
        ++positions;
      }
      events += std::min(large, 2);
      prompts += std::min(large, 1);
    }
  }
};

/// Overrides a verdict that the means gave, where rare large shifts are more frequent than in the controls.
void judge_tail(const std::vector<Trace>& traces, const Noise& noise, Row& row) {
  const double large = std::max(k_large_times_noise * noise.level, k_large_nats);
  const Tail own(traces, large);
  const Tail controls(noise.disturbed, large);
  const Tail outsized(traces, std::max(k_outsized_times_controls * controls.largest, k_outsized_nats));
  const double p = stats::excess_rate_p_value(own.events, own.positions, controls.events, controls.positions);
  row.data.set("large_shifts", Json::object({{"threshold", large},
                                             {"count", own.events},
                                             {"largest", own.largest},
                                             {"control_count", controls.events},
                                             {"control_positions", controls.positions},
                                             {"p", p}}));
  if (row.status == Status::fail) {
    return;
  }
  const std::string counts = fmt::format(
      "{} over {:.2g} nats (largest {:.2g}) in {} positions, against {} in the controls' {}",
      count_of(own.events, "shift"), large, own.largest, own.positions, controls.events, controls.positions);
  if (p < k_large_shift_significance || outsized.prompts >= k_outsized_prompts) {
    conclude(row, Status::fail, "large_shifts", "large shifts: " + counts);
  } else if (row.status == Status::pass && (outsized.prompts > 0 || (own.events >= 3 && p < 0.15))) {
    conclude(row, Status::unresolved, "large_shifts",
             "the mean is within noise, but there are " + counts +
                 "; more prompts (--depth deep) would decide");
  }
}

std::string describe_ratio(const stats::Interval& ratio) {
  return fmt::format("{:.1f} times the noise ({:.0f}% interval {:.1f} to {:.1f}, limit {})", ratio.estimate,
                     100 * k_confidence, ratio.low, ratio.high, k_limit);
}

/// A fault in one kind of prompt would be thinned out by the others, so each kind is also judged alone.
void judge_kinds(const std::vector<Trace>& traces, const Noise& noise, Row& row) {
  const std::vector<std::pair<const char*, Filter>> kinds{{"long", is_long},
                                                          {"short", std::not_fn(is_long)},
                                                          {"chat", &Prompt::is_chat},
                                                          {"raw", std::not_fn(&Prompt::is_chat)}};
  for (const auto& [kind, wanted] : kinds) {
    const auto ratio = noise_ratio(traces, wanted, noise, false);
    if (ratio && ratio->low > noise.failing_ratio() && row.status != Status::fail) {
      conclude(row, Status::fail, "beyond_noise",
               fmt::format("beyond noise on {} prompts: {}", kind, describe_ratio(*ratio)));
    } else if (ratio && ratio->estimate > k_limit && row.status == Status::pass) {
      conclude(row, Status::unresolved, "near_limit",
               fmt::format("{} prompts lie at {}; more prompts (--depth deep) would decide", kind,
                           describe_ratio(*ratio)));
    }
  }
}

void judge_means(const std::vector<Trace>& traces, const Tally& tally, const Noise& noise, Row& row) {
  const auto all = [](const Prompt&) { return true; };
  const auto ratio = noise_ratio(traces, all, noise, tally.prompts() < k_enough_prompts);
  if (!ratio) {
    conclude(row, Status::unresolved, "too_few_positions",
             fmt::format("the arms differ, and {} are too few to judge; give more prompts", tally.extent()));
    return;
  }
  row.data.update(Json::object({{"ratio", ratio->estimate},
                                {"low", ratio->low},
                                {"high", ratio->high},
                                {"confidence", k_confidence},
                                {"limit", k_limit},
                                {"unit", "times noise"},
                                {"better", "lower"}}));
  const std::string finding = fmt::format("{} over {}", describe_ratio(*ratio), tally.extent());
  if (ratio->high < k_limit) {
    conclude(row, Status::pass, "within_noise", "within noise: " + finding);
  } else if (ratio->low > noise.failing_ratio()) {
    conclude(row, Status::fail, "beyond_noise", "beyond noise: " + finding);
  } else {
    conclude(row, Status::unresolved, "near_limit",
             finding + (noise.measured ? "; more prompts (--depth deep) would decide"
                                       : "; a harmless variant of the baseline, as --control, would decide"));
  }
  judge_kinds(traces, noise, row);
}

void judge_text(const Tally& tally, const std::vector<Control>& controls, Row& row) {
  double limit = k_flip_floor;
  for (const Control& control : controls) {
    if (const Tally own(control.traces); own.positions > 0 && own.flips * 5 < own.positions) {
      limit = std::max(limit, 2.0 * own.flips / own.positions);
    }
  }
  const stats::Interval share = stats::proportion_interval(tally.flips, tally.positions, k_confidence);
  row.data.update(Json::object({{"changed_share", share.estimate},
                                {"low", share.low},
                                {"high", share.high},
                                {"confidence", k_confidence},
                                {"limit", limit},
                                {"floor", k_flip_floor}}));
  const std::string finding = fmt::format(
      "by text alone, {:.1f}% of tokens changed ({:.0f}% interval {:.1f} to {:.1f}, limit {:.1f}{}) over {}",
      100 * share.estimate, 100 * k_confidence, 100 * share.low, 100 * share.high, 100 * limit,
      limit == k_flip_floor ? ", the floor" : "", tally.extent());
  if (share.low > limit) {
    conclude(row, Status::fail, "beyond_noise", "beyond noise: " + finding);
  } else if (share.estimate <= limit && share.high < 2 * limit) {
    conclude(row, Status::pass, "within_noise", "within noise: " + finding);
  } else {
    conclude(row, Status::unresolved, "near_limit", finding + "; more prompts (--depth deep) would decide");
  }
}

void judge_logprobs(const std::vector<Trace>& traces, const Tally& tally,
                    const std::vector<Control>& controls, Row& row) {
  const double floor = noise_floor(traces);
  const Noise noise = noise_of(controls, floor);
  const double mean = stats::mean(tally.shifts);
  row.data.update(
      Json::object({{"kl", mean}, {"noise", noise.level}, {"noise_source", noise.source}, {"floor", floor}}));
  judge_means(traces, tally, noise, row);
  judge_tail(traces, noise, row);
  row.details.insert(
      row.details.begin(),
      fmt::format("mean KL {:.1e} nats; noise {:.1e}, from {}{}; {} of {} top tokens changed", mean,
                  noise.level, noise.source,
                  noise.measured && noise.level > floor ? fmt::format(" (floor {:.1e})", floor) : "",
                  tally.flips, tally.positions));
}

} // namespace

bool needs_no_controls(const std::vector<Trace>& traces) {
  const Tally tally(traces);
  return tally.prompts() == 0 || tally.identical();
}

Row judge_noise(const std::vector<Trace>& traces, const std::vector<Control>& controls) {
  const Tally tally(traces);
  Row row = answers_row(traces, tally);
  if (row.status == Status::skip) {
    return row;
  }
  const bool by_text = tally.shifts.empty();
  if (tally.identical()) {
    conclude(
        row, Status::pass, "identical",
        fmt::format("identical {} over {}", by_text ? "text" : "text and log-probabilities", tally.extent()));
  } else if (by_text) {
    judge_text(tally, controls, row);
  } else {
    judge_logprobs(traces, tally, controls, row);
  }
  if (by_text) {
    row.summary += "; with no log-probabilities, damage that seldom changes the top token cannot be seen";
  }
  if (tally.unreached * 10 > tally.positions) {
    row.summary += fmt::format("; {} more could not be reached past a divergence", tally.unreached);
  }
  if (row.status == Status::pass) {
    row.headline = by_text ? "same answers, by text alone" : "same answers";
  } else {
    row.headline = row.status == Status::fail ? "answers differ beyond noise" : "parity unresolved";
  }
  return row;
}

} // namespace assay::oracle
