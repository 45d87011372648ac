#include "checks/tune/curve.hpp"

#include <cmath>
#include <numeric>

namespace assay::checks {

double Curve::noise() const {
  // A gain is one observation less the mean of two, and a null difference is one less another.
  constexpr double variance_share = 1.5 / 2;
  const double squares =
      std::inner_product(null_differences.begin(), null_differences.end(), null_differences.begin(), 0.0);
  return std::sqrt(variance_share * squares / std::max(1.0, static_cast<double>(null_differences.size())));
}

std::vector<std::size_t> Curve::within(double errors) const {
  const Point* best = points.data();
  for (const Point& point : points) {
    best = point.trouble.empty() && point.gain() > best->gain() ? &point : best;
  }
  const auto variance = [&](const Point& point) {
    return point.gains.empty() ? 0 : noise() * noise() / static_cast<double>(point.gains.size());
  };
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points[i].trouble.empty() &&
        best->gain() - points[i].gain() <=
            k_least_gain + (errors * std::sqrt(variance(*best) + variance(points[i])))) {
      found.push_back(i);
    }
  }
  return found;
}

std::vector<std::size_t> Curve::contenders() const {
  std::vector<std::size_t> found = within(2.5);
  std::erase(found, 0);
  return found;
}

std::vector<std::size_t> Curve::plateau() const {
  return within(1);
}

std::vector<std::size_t> Curve::ranking() const {
  const std::vector<std::size_t> flat = plateau();
  std::vector<std::size_t> order;
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (points[i].trouble.empty() && points[i].gain() > k_least_gain) {
      order.push_back(i);
    }
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const Levels& levels = m_grid[i];
    const auto changed = static_cast<double>(levels.size() - std::ranges::count(levels, 0));
    return has(flat, i) ? std::tuple(0, changed, std::accumulate(levels.begin(), levels.end(), 0))
                        : std::tuple(1, -points[i].gain(), 0);
  });
  return order;
}

double Curve::effect_of(std::size_t knob) const {
  std::map<Levels, stats::Sample> lines;
  for (std::size_t i = 0; i < points.size(); ++i) {
    Levels others = m_grid[i];
    others[knob] = 0;
    if (points[i].trouble.empty()) {
      lines[others].push_back(points[i].gain());
    }
  }
  double effect = 0;
  for (const auto& [others, gains] : lines) {
    effect = std::max(effect, std::ranges::max(gains) - std::ranges::min(gains));
  }
  return effect;
}

double Curve::least_effect() const {
  return k_least_gain + (4 * noise());
}

} // namespace assay::checks
