#include "checks/traffic/selection.hpp"

#include <cmath>
#include <set>

namespace assay::checks {

namespace {

constexpr std::size_t k_excerpt_requests = 3;
constexpr const char* k_next_turn = "a next turn";

std::set<std::string> shapes_in(const Traffic& traffic, std::size_t index) {
  const TrafficEntry& entry = traffic.entries.at(index);
  const std::vector<std::string>& own = traffic.shapes.at(entry.shapes);
  std::set<std::string> shapes(own.begin(), own.end());
  if (entry.follows) {
    shapes.insert(k_next_turn);
  }
  return shapes;
}

} // namespace

std::vector<Excerpt> choose_excerpts(const Traffic& traffic, std::size_t most) {
  constexpr double cheap_bytes = 2000;
  const std::vector<TrafficEntry>& entries = traffic.entries;
  std::vector<Excerpt> excerpts;
  std::vector<bool> is_taken(entries.size());
  std::map<std::string, int> seen;
  while (excerpts.size() < most) {
    // A shape is worth less each time that it has been sent.
    const auto worth_of = [&](const std::string& shape) { return std::pow(0.1, seen[shape]); };
    std::vector<double> worths;
    for (const std::vector<std::string>& shapes : traffic.shapes) {
      worths.push_back(0);
      std::ranges::for_each(shapes, [&](const std::string& shape) { worths.back() += worth_of(shape); });
    }
    const double turn_worth = k_excerpt_requests * worth_of(k_next_turn);
    std::optional<std::size_t> best;
    double best_worth = -1;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const bool continues = entries[i].follows && !is_taken.at(*entries[i].follows);
      const double worth = (worths.at(entries[i].shapes) + (continues ? turn_worth : 0)) /
                           std::sqrt(cheap_bytes + entries[i].bytes);
      if (!is_taken[i] && worth > best_worth) {
        best = i;
        best_worth = worth;
      }
    }
    if (!best) {
      break;
    }
    Excerpt& excerpt = excerpts.emplace_back();
    for (; best && !is_taken[*best] && excerpt.size() < k_excerpt_requests; best = entries[*best].follows) {
      excerpt.insert(excerpt.begin(), *best);
      is_taken[*best] = true;
      std::ranges::for_each(shapes_in(traffic, *best), [&](const std::string& shape) { ++seen[shape]; });
    }
  }
  return excerpts;
}

std::string describe_coverage(const Traffic& traffic, const std::vector<std::size_t>& sent) {
  if (sent.size() == traffic.entries.size()) {
    return sent.size() == 1 ? "the log's one request was sent"
                            : fmt::format("all {} requests were sent", sent.size());
  }
  std::set<std::string> missing;
  std::ranges::for_each(traffic.shapes,
                        [&](const auto& shapes) { missing.insert(shapes.begin(), shapes.end()); });
  const std::size_t all = missing.size();
  for (const std::size_t index : sent) {
    std::ranges::for_each(shapes_in(traffic, index), [&](const std::string& shape) { missing.erase(shape); });
  }
  return fmt::format(
      "{} stood for {}, with {} of their {} shapes{}", count_of(sent.size(), "request"),
      traffic.entries.size(), all - missing.size(), all,
      missing.empty() ? "" : fmt::format(" (not {})", join({missing.begin(), missing.end()}, ", ")));
}

} // namespace assay::checks
