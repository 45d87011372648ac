#pragma once

// Decides which episode a search sends when.

#include "generate/episodes/spec.hpp"

namespace assay {

/// Returns the episode that a search sends at this place. Random ones alternate with those of a single
/// feature, for as long as there are any.
EpisodeSpec episode_at(std::uint64_t seed, std::size_t number);

/// The mirror's window has this many tiles of 8 tokens.
constexpr std::size_t k_scanned_tiles = 64;

/// Returns an episode that reads back a raw prompt. The first `k_scanned_tiles` have a length in each tile,
/// and later ones other lengths, up to two windows.
EpisodeSpec length_scan(std::uint64_t seed, std::size_t number);

} // namespace assay
