#pragma once

// A tokenizer as data. Both kinds of file are read into it.

#include "model/checkpoint.hpp"

#include <unordered_map>

namespace assay::model {

/// A token that is found in the text before it is cut into words.
struct AddedToken {
  std::string text;
  int id = 0;
  bool normalized = false; ///< It is looked for in the normalized text.
  bool strips_left = false;
  bool strips_right = false;
};

using Words = std::vector<std::string>;
using Normalizer = std::function<std::string(const std::string&)>;

/// Cuts or rewrites one word. The flag says whether the word opens the whole text.
using Splitter = std::function<Words(const std::string&, bool)>;

struct Vocabulary {
  std::vector<std::string> pieces; ///< By id, in the vocabulary's own spelling.
  std::unordered_map<std::string, int> ids;
  std::vector<AddedToken> added;
  std::vector<Normalizer> normalizers;
  std::vector<Splitter> splitters;

  /// A pair merges by its rank here, keyed by `pair_key`, or else by the score of the piece that it makes.
  std::unordered_map<std::string, int> ranks;
  std::vector<double> scores;

  bool byte_level = false;    ///< Pieces spell bytes as GPT-2 does.
  bool byte_fallback = false; ///< A character with no piece becomes pieces such as <0x0A>.
  bool whole_words = false;   ///< A word that is a piece needs no merges.
  std::optional<int> unknown;
  bool fuses_unknown = false;

  std::optional<int> bos;
  std::vector<int> opening; ///< Put before every text.
  std::vector<int> closing;
  bool opening_is_stated = true; ///< False if the file leaves the BOS to the engine.

  std::vector<std::string> unlisted;  ///< Added tokens that tokenizer.json lacks, and another file has.
  std::vector<std::string> conflicts; ///< Where the files contradict each other, in words.
};

inline std::string pair_key(std::string_view left, std::string_view right) {
  return std::string(left).append(1, '\0').append(right);
}

/// Each throws UsageError and Unsupported.
Vocabulary vocabulary_of_gguf(const Checkpoint& checkpoint);
Vocabulary vocabulary_of_folder(const fs::path& folder);

/// What becomes of the matches of a pattern.
enum class Matches { isolated, removed, kept_alone, merged_with_previous, merged_with_next };

Splitter splitter_of(const std::string& expression, Matches matches);

/// GPT-2's way of cutting text into words.
extern const char* const k_gpt2_words;

/// SentencePiece's spelling of a space.
constexpr std::string_view k_space_mark = "▁";

} // namespace assay::model
