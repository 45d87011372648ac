#include "base/measures.hpp"

#include <cmath>
#include <numeric>

namespace assay {

namespace {

constexpr Seconds k_shortest{1e-6};
constexpr double k_buckets_per_e = 100;

} // namespace

void Histogram::add(Seconds duration, std::int64_t times) {
  const auto bucket = duration < k_shortest
                          ? 0
                          : 1 + static_cast<std::size_t>(k_buckets_per_e * std::log(duration / k_shortest));
  counts.resize(std::max(counts.size(), bucket + 1));
  counts[bucket] += times;
}

void Histogram::add(const Histogram& other) {
  counts.resize(std::max(counts.size(), other.counts.size()));
  std::ranges::transform(other.counts, counts, counts.begin(), std::plus());
}

std::int64_t Histogram::total() const {
  return std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
}

std::optional<Seconds> Histogram::quantile(double share) const {
  double left = std::max(1.0, std::ceil(share * static_cast<double>(total())));
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
    if (left -= static_cast<double>(counts[bucket]); left <= 0) {
      return bucket == 0 ? Seconds()
                         : k_shortest * std::exp((static_cast<double>(bucket) - 0.5) / k_buckets_per_e);
    }
  }
  return std::nullopt;
}

void Telemetry::add(const Telemetry& other) {
  span += other.span;
  looks += other.looks;
  for (const auto& [name, gauge] : other.gauges) {
    Gauge& own = gauges[name];
    own = {own.sum + gauge.sum, std::max(own.peak, gauge.peak), own.samples + gauge.samples};
  }
  for (const auto& [name, counter] : other.counters) {
    Counter& own = counters[name];
    own = {own.total + counter.total, own.covered + counter.covered};
  }
}

std::optional<double> Telemetry::rate(const std::string& name) const {
  const auto found = counters.find(name);
  return found == counters.end() || found->second.covered <= Seconds()
             ? std::nullopt
             : std::optional(found->second.total / found->second.covered.count());
}

std::optional<double> Telemetry::peak(const std::string& name) const {
  return gauges.contains(name) ? std::optional(gauges.at(name).peak) : std::nullopt;
}

Json Telemetry::summary() const {
  Json json = Json::object();
  for (const auto& [name, gauge] : gauges) {
    json.set(name, Json::object({{"mean", gauge.sum / gauge.samples},
                                 {"peak", gauge.peak},
                                 {"coverage", 1.0 * gauge.samples / looks}}));
  }
  for (const auto& [name, counter] : counters) {
    json.set(name, Json::object({{"total", counter.total},
                                 {"per_second", rate(name)},
                                 {"coverage", counter.covered / span}}));
  }
  return json;
}

} // namespace assay
