#pragma once

// These types summarize many observations, and two summaries can be merged.

#include "base/record.hpp"

namespace assay {

/// Counts durations of a microsecond or more with a resolution of 1%.
struct Histogram {
  std::vector<std::int64_t> counts;

  void add(Seconds duration, std::int64_t times = 1);
  void add(const Histogram& other);
  std::int64_t total() const;
  /// Returns nothing if the histogram is empty.
  std::optional<Seconds> quantile(double share) const;
};
ASSAY_RECORD(Histogram, counts)

/// A level that is sampled periodically, such as memory in use.
struct Gauge {
  double sum = 0;
  double peak = 0;
  int samples = 0;
};
ASSAY_RECORD(Gauge, sum, peak, samples)

/// An amount that accumulates between the start and the end of a span of time.
struct Counter {
  double total = 0;
  Seconds covered{};
};
ASSAY_RECORD(Counter, total, covered)

/// A machine's gauges and counters over one or more spans of time. Unreadable ones are omitted.
struct Telemetry {
  Seconds span{};
  int looks = 0;
  std::map<std::string, Gauge> gauges;
  std::map<std::string, Counter> counters;

  void add(const Telemetry& other);
  /// Returns a counter's increase per second.
  std::optional<double> rate(const std::string& name) const;
  std::optional<double> peak(const std::string& name) const;
  /// Lists each gauge's mean and peak and each counter's total and rate, with the share of time it covers.
  Json summary() const;
};
ASSAY_RECORD(Telemetry, span, looks, gauges, counters)

} // namespace assay
