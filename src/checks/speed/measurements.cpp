// Computes an arm's speeds and percentiles from the times of its requests.

#include "checks/speed/rounds.hpp"

namespace assay::checks {

namespace {

/// A chat's template, and the first words of a prompt, are shared by requests that are otherwise new.
constexpr int k_shared_opening_tokens = 8;
constexpr double k_most_own_cpu = 0.9;
constexpr Seconds k_harmless_lag{1e-3};

/// True if the request was cached as its cell intends: not at all, or exactly to the cell's depth.
bool has_intended_caching(const Timing& timing, const Cell& cell, const Reply* priming) {
  if (timing.cached_tokens && timing.prompt_tokens) {
    const int fresh = *timing.prompt_tokens - *timing.cached_tokens;
    return fresh >= (0.8 * cell.prompt) - k_shared_opening_tokens &&
           *timing.cached_tokens >= 0.8 * cell.depth;
  }
  if (cell.depth == 0) {
    return true;
  }
  // If the engine reports no count, a cache hit shows only as a reply much faster than the first prefill.
  const bool primed = priming != nullptr && priming->load && !priming->load->timings.empty();
  return primed && timing.first < std::ranges::max(priming->load->timings, {}, &Timing::first).first *
                                      (cell.prompt + (cell.depth / 2.0)) / cell.depth;
}

/// The clock starts at the first event, so the tokens that came with it are not counted.
std::optional<double> load_decode_speed(const Timing& timing) {
  const bool several_an_event = 4 * std::int64_t{timing.events} < 3 * std::int64_t{timing.tokens};
  const double first = several_an_event
                           ? 1.0 * timing.tokens * timing.first_events / std::max(timing.events, 1)
                           : timing.first_events;
  const Seconds span = timing.last - timing.first;
  return span > Seconds() && first < timing.tokens ? std::optional((timing.tokens - first) / span.count())
                                                   : std::nullopt;
}

/// A percentile is left out if there are too few samples for one to lie beyond it.
template <typename Quantile>
Json percentiles(std::int64_t samples, Quantile quantile) {
  Json json = Json::object({{"samples", samples}});
  for (const int percent : {50, 90, 99}) {
    const bool enough = samples > 0 && (percent == 50 || samples * (100 - percent) >= 100);
    json.set(fmt::format("p{}", percent), enough ? Json(1000 * quantile(percent / 100.0)) : Json());
  }
  return json;
}

Json percentiles(const Histogram& histogram) {
  return percentiles(histogram.total(), [&](double share) { return histogram.quantile(share)->count(); });
}

stats::Sample first_times(const std::vector<Timing>& timings) {
  stats::Sample times;
  std::ranges::transform(timings, std::back_inserter(times),
                         [](const Timing& timing) { return timing.first.count(); });
  return times;
}

} // namespace

void Measurements::add(int round, const Cell& cell, int length, const Reply& reply, const Reply* priming) {
  telemetry.add(reply.telemetry.value_or(Telemetry()));
  trouble = reply.ok() ? trouble : reply.trouble();
  for (const auto& [name, value] : reply.process.figures) {
    speeds[name][round] = value;
  }
  if (!reply.load) {
    return;
  }
  std::map<std::string, stats::Sample> samples;
  double generated = 0;
  for (const Timing& timing : reply.load->timings) {
    generated += timing.tokens;
    const auto speed = load_decode_speed(timing);
    if (speed) {
      samples["decode"].push_back(*speed);
    }
    // An engine's clock also starts at the first token.
    if (timing.engine_decode > Seconds() && timing.tokens > 1) {
      samples["engine_decode"].push_back((timing.tokens - 1) / timing.engine_decode->count());
    }
    if (timing.events == 0 || timing.first <= Seconds()) {
      continue;
    }
    if (!cell.is_logged && !has_intended_caching(timing, cell, priming)) {
      ++mixed;
      continue;
    }
    timings.push_back(timing);
    samples["ttft"].push_back(1 / timing.first.count());
    // Replies may end early, so each request's time is scaled to a common reply length.
    if (speed) {
      samples["request"].push_back(1 / (timing.first.count() + ((length - 1) / *speed)));
    }
    if (cell.is_alone() && timing.prompt_tokens) {
      const int cached = timing.cached_tokens.value_or(std::min(cell.depth, *timing.prompt_tokens - 1));
      samples["prefill"].push_back((*timing.prompt_tokens - cached) / timing.first.count());
    }
  }
  if (cell.concurrency > 1 && generated > 0) {
    samples["throughput"] = {generated / reply.load->span.count()};
  }
  for (const auto& [name, sample] : samples) {
    if (std::ranges::min(sample) > 0) {
      speeds[name][round] = stats::geometric_mean(sample);
    }
  }
  tokens += static_cast<std::int64_t>(generated);
  load.gaps.add(reply.load->gaps);
  load.lag.add(reply.load->lag);
  load.span += reply.load->span;
  load.own_cpu += reply.load->own_cpu;
}

bool Measurements::is_client_bound() const {
  if (timings.empty()) {
    return false;
  }
  const Seconds request = timings[timings.size() / 2].end;
  return load.own_cpu > k_most_own_cpu * load.span ||
         load.lag.quantile(0.9) > std::max(k_harmless_lag, request / 10);
}

Json Measurements::figures() const {
  Json json = Json::object();
  for (const auto& [name, by_round] : speeds) {
    stats::Sample sample;
    std::ranges::transform(by_round, std::back_inserter(sample),
                           [](const auto& entry) { return entry.second; });
    if (name != "ttft" && name != "request") {
      json.set(name, stats::geometric_mean(sample));
    }
  }
  if (load.span > Seconds()) {
    const stats::Sample times = first_times(timings);
    json.update(Json::object(
        {{"ttft_ms",
          percentiles(std::ssize(times), [&](double share) { return stats::quantile(times, share); })},
         {"inter_token_ms", percentiles(load.gaps)},
         {"prompt_tokens", timings.empty() ? Json() : Json(timings[0].prompt_tokens)},
         {"tokens", tokens},
         {"tokens_an_event", timings.empty() ? Json() : Json(1.0 * timings[0].tokens / timings[0].events)},
         {"seconds", load.span.count()},
         {"mixed_requests", mixed},
         {"assay",
          Json::object({{"lag_ms", percentiles(load.lag)}, {"cpu_share", load.own_cpu / load.span}})}}));
  }
  for (const char* source : {"cpu", "gpu"}) {
    if (const auto watts = telemetry.rate(fmt::format("{}_joules", source)); watts && tokens > 0) {
      json.set(fmt::format("{}_joules_a_token", source),
               *watts * telemetry.span.count() / static_cast<double>(tokens));
    }
  }
  return json.set("telemetry", telemetry.summary());
}

} // namespace assay::checks
