#pragma once

// Summaries of many observations that can be added to one another.

#include "base/record.hpp"

namespace assay {

/// Durations from a microsecond up, each kept to 1%.
struct Histogram {
  std::vector<std::int64_t> counts;

  void add(Seconds duration, std::int64_t times = 1);
  void add(const Histogram& other);
  std::int64_t total() const;
  /// Absent if it is empty.
  std::optional<Seconds> quantile(double share) const;
};
ASSAY_RECORD(Histogram, counts)

/// A level that was looked at now and then.
struct Gauge {
  double sum = 0;
  double peak = 0;
  int samples = 0;
};
ASSAY_RECORD(Gauge, sum, peak, samples)

/// An amount that was counted from the start of a span to its end.
struct Counter {
  double total = 0;
  Seconds covered{};
};
ASSAY_RECORD(Counter, total, covered)

/// What a machine did during some spans of time. What could not be read is not there.
struct Telemetry {
  Seconds span{};
  int looks = 0;
  std::map<std::string, Gauge> gauges;
  std::map<std::string, Counter> counters;

  void add(const Telemetry& other);
  /// A counter's amount a second.
  std::optional<double> rate(const std::string& name) const;
  std::optional<double> peak(const std::string& name) const;
  /// Each gauge's mean and peak, and each counter's total and rate, with the share that it covers.
  Json summary() const;
};
ASSAY_RECORD(Telemetry, span, looks, gauges, counters)

} // namespace assay
