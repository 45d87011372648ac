#pragma once

#include "model/mirror/mirror.hpp"

#include <map>

namespace assay::model {

/// Where its prompt has this token, the mirror says one of `k_coin_faces` by chance.
constexpr std::string_view k_coin = "[[coin]]";

struct CoinFace {
  std::string_view text;
  double probability;
};
constexpr std::array k_coin_faces{CoinFace{"_a", 0.5}, CoinFace{"_b", 0.3}, CoinFace{"_c", 0.2}};

/// A script is prompt text that makes the mirror say something.
struct Script {
  std::string prompt;
  std::vector<std::string> tokens; ///< Each token of `prompt` makes it say these bytes.
};

/// Lists a mirror's tokens, and converts between what it is to say and what its prompt must hold.
///
/// A prompt cannot hold every token as it is: a marker would end the user's message, and a byte may not be
/// valid text. Such a token has a stand-in, such as `[[think.3]]`, which makes the mirror say it. A marker in
/// the prompt is in turn said as its stand-in, so that a prompt is read back past the engine's parsers.
class MirrorTokens {
public:
  enum class Kind { plain, control, added };

  struct Token {
    std::string bytes;
    Kind kind = Kind::plain;
    int says = 0; ///< The mirror says this id where its prompt has this token.
  };

  /// Byte-level BPE needs one merge. These two bytes make it, since no valid text has them.
  static constexpr std::string_view k_merged_bytes = "\xfe\xff";

  explicit MirrorTokens(const Mirror& mirror);

  /// The index is the id. The first 256 are the bytes.
  const std::vector<Token>& all() const { return m_tokens; }

  int id_of(std::string_view bytes) const { return m_ids.at(std::string(bytes)); }

  /// Returns the script for `text`, whose markers are said as single tokens. The rest is said a byte at a
  /// time or, if `in_pieces`, in the longest tokens that there are.
  Script script_for(std::string_view text, bool in_pieces) const;

  /// Returns the number of tokens in prompt text.
  int count(std::string_view prompt) const;

  /// Turns what the mirror said of its prompt back into the prompt's text.
  std::string prompt_from(std::string_view said) const;

private:
  using Index = std::array<std::vector<int>, 256>; ///< It lists ids by their first byte, the longest first.

  int add(std::string bytes, Kind kind);
  void add_stand_in(int id, const std::string& name, bool is_swapped);
  std::optional<int> match(const Index& index, std::string_view text) const;

  std::vector<Token> m_tokens;
  std::map<std::string, int> m_ids;
  std::map<int, int> m_stand_ins;
  Index m_special; ///< The tokenizer finds these in a prompt.
  Index m_pieces;
};

} // namespace assay::model
