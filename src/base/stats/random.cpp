#include "base/stats/random.hpp"

namespace assay::stats {

namespace {

std::mt19937_64 seeded(std::uint64_t seed, std::string_view purpose) {
  std::vector<std::uint32_t> words{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)};
  for (const char letter : purpose) {
    words.push_back(static_cast<unsigned char>(letter));
  }
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937_64(sequence);
}

} // namespace

Random::Random(std::uint64_t seed, std::string_view purpose) : m_engine(seeded(seed, purpose)) {}

} // namespace assay::stats
