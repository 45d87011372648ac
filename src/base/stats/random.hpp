#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

namespace assay::stats {

/// A seeded random generator that gives the same values with every standard library.
class Random {
public:
  /// Each `purpose` gets an independent stream from the same seed.
  Random(std::uint64_t seed, std::string_view purpose);

  /// Returns a number from 0 to `count - 1`.
  std::size_t below(std::size_t count) { return m_engine() % count; }

  template <typename Range>
  const auto& pick(const Range& choices) {
    return choices[below(std::size(choices))];
  }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) {
      std::swap(items[i - 1], items[below(i)]);
    }
  }

private:
  std::mt19937_64 m_engine;
};

} // namespace assay::stats
