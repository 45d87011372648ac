#include "generate/episodes/sequence.hpp"

#include "generate/episodes/generator.hpp"
#include "generate/episodes/singles.hpp"

#include <fmt/format.h>

namespace assay {

EpisodeSpec length_scan(std::uint64_t seed, std::size_t number) {
  constexpr std::size_t tile = 8;
  constexpr std::size_t tiles = k_scanned_tiles;
  constexpr std::size_t scatter = 39;
  const std::size_t round = number / tiles;
  const std::size_t length = (tile * ((number * scatter % tiles) + (tiles * (round % 4 == 3 ? 1 : 0)))) +
                             ((seed + number + round) % tile);
  return {{{.api = number % 3 == 0 ? Api::completions : Api::raw,
            .stream = number % 4 == 1,
            .filler = static_cast<int>(length + 1),
            .recites = true,
            .reads_back = true}}};
}

EpisodeSpec episode_at(std::uint64_t seed, std::size_t number) {
  // A scan takes as long as several other episodes, and a comparison ends with more.
  constexpr std::size_t scan_interval = 96;
  if (number % scan_interval == scan_interval - 1) {
    return length_scan(seed, k_scanned_tiles + (number / scan_interval));
  }
  number -= number / scan_interval;
  const std::vector<EpisodeSpec>& singles = single_feature_episodes();
  const std::size_t single = number - (number / 3);
  return number % 3 != 2 && single < singles.size()
             ? singles[single]
             : random_episode({seed, fmt::format("episode {}", number)});
}

} // namespace assay
