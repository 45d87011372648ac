#pragma once

// Describes a tokenizer as data. Both GGUF headers and tokenizer.json are read into these types.

#include "model/checkpoint.hpp"

#include <unordered_map>

namespace assay::model {

/// A token that is matched in the text before the text is split into words.
struct AddedToken {
  std::string text;
  int id = 0;
  bool normalized = false; ///< True if it is matched after normalization.
  bool strips_left = false;
  bool strips_right = false;
};

using Words = std::vector<std::string>;
using Normalizer = std::function<std::string(const std::string&)>;

/// Splits or rewrites one word. The flag is true if the word starts the whole text.
using Splitter = std::function<Words(const std::string&, bool)>;

struct Vocabulary {
  std::vector<std::string> pieces; ///< Indexed by id, in the vocabulary's own spelling.
  std::unordered_map<std::string, int> ids;
  std::vector<AddedToken> added;
  std::vector<Normalizer> normalizers;
  std::vector<Splitter> splitters;

  /// Pairs merge in order of their rank, keyed by `pair_key`, or else by the score of the merged piece.
  std::unordered_map<std::string, int> ranks;
  std::vector<double> scores;

  bool byte_level = false;    ///< Pieces spell bytes as GPT-2 does.
  bool byte_fallback = false; ///< A character with no piece becomes pieces such as <0x0A>.
  bool whole_words = false;   ///< A word that is already a piece skips merging.
  std::optional<int> unknown;
  bool fuses_unknown = false;

  std::optional<int> bos;
  std::vector<int> opening; ///< These ids are put before every text.
  std::vector<int> closing;
  bool opening_is_stated = true; ///< False if the file leaves the BOS to the engine.

  std::vector<std::string> unlisted;  ///< Added tokens that another file lists and tokenizer.json lacks.
  std::vector<std::string> conflicts; ///< Describes each contradiction between the files.
};

inline std::string pair_key(std::string_view left, std::string_view right) {
  return std::string(left).append(1, '\0').append(right);
}

/// Both readers throw UsageError and Unsupported.
Vocabulary vocabulary_of_gguf(const Checkpoint& checkpoint);
Vocabulary vocabulary_of_folder(const fs::path& folder);

/// Says what a splitter does with the matches of its pattern.
enum class Matches { isolated, removed, kept_alone, merged_with_previous, merged_with_next };

Splitter splitter_of(const std::string& expression, Matches matches);

/// The pattern with which GPT-2 splits text into words.
extern const char* const k_gpt2_words;

/// SentencePiece's spelling of a space.
constexpr std::string_view k_space_mark = "▁";

} // namespace assay::model
