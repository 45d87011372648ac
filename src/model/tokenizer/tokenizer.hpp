#pragma once

#include "model/tokenizer/vocabulary.hpp"

#include <array>
#include <unordered_set>

namespace assay::model {

/// Byte-level BPE and SentencePiece's BPE.
class Tokenizer {
public:
  /// Throws UsageError and Unsupported.
  explicit Tokenizer(const Checkpoint& checkpoint);
  explicit Tokenizer(Vocabulary vocabulary);

  const Vocabulary& vocabulary() const { return m_vocabulary; }

  /// As an engine makes a raw prompt: with the model's BOS, and with added tokens recognised in the text.
  std::vector<int> encode(const std::string& text) const;

  /// The bytes that a token stands for; none if the id is past the vocabulary.
  std::string bytes_of(int id) const;

private:
  /// By their first byte, the longest first.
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

/// The byte that a character of byte-level BPE's spelling stands for.
std::optional<int> byte_spelt_as(char32_t code);

/// SentencePiece's spelling of one byte, such as <0x0A>.
inline bool is_byte_piece(std::string_view piece) {
  return piece.size() == 6 && piece.starts_with("<0x");
}

} // namespace assay::model
