#pragma once

#include "model/tokenizer/vocabulary.hpp"

#include <array>
#include <unordered_set>

namespace assay::model {

/// Implements byte-level BPE and SentencePiece BPE.
class Tokenizer {
public:
  /// Throws UsageError and Unsupported.
  explicit Tokenizer(const Checkpoint& checkpoint);
  explicit Tokenizer(Vocabulary vocabulary);

  const Vocabulary& vocabulary() const { return m_vocabulary; }

  /// Encodes text as an engine encodes a raw prompt: it adds the model's BOS and recognises added tokens.
  std::vector<int> encode(const std::string& text) const;

  /// Returns the bytes of a token, or an empty string if the id is outside the vocabulary.
  std::string bytes_of(int id) const;

private:
  /// Tokens are indexed by their first byte, and sorted longest first.
  using AddedTokens = std::array<std::vector<AddedToken>, 256>;

  std::string normalized(std::string text) const;
  void encode_between(const std::string& text, bool is_normalized, bool opens, std::vector<int>& ids) const;
  void encode_plain(const std::string& text, bool opens, std::vector<int>& ids) const;
  void encode_word(const std::string& word, std::vector<int>& ids) const;
  std::vector<std::string_view> merged(std::string_view word) const;
  std::optional<double> priority(std::string_view left, std::string_view right) const;

  Vocabulary m_vocabulary;
  AddedTokens m_raw_tokens;
  AddedTokens m_normalized_tokens;
  std::unordered_set<int> m_added_ids;
};

/// Spells bytes in byte-level BPE's alphabet.
std::string byte_level_spelling(std::string_view bytes);

/// Returns the byte that a character of byte-level BPE's alphabet stands for.
std::optional<int> byte_spelt_as(char32_t code);

/// True if `piece` is SentencePiece's spelling of one byte, such as <0x0A>.
inline bool is_byte_piece(std::string_view piece) {
  return piece.size() == 6 && piece.starts_with("<0x");
}

} // namespace assay::model
