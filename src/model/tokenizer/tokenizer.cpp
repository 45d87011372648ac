#include "model/tokenizer/tokenizer.hpp"

#include "base/pattern.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

#include <queue>

namespace assay::model {

namespace {

/// Printable bytes map to themselves, and the other 68 to U+0100 onwards.
constexpr std::array<char32_t, 256> k_byte_codes = [] {
  std::array<char32_t, 256> codes{};
  char32_t stand_in = 0x100;
  for (char32_t byte = 0; byte < codes.size(); ++byte) {
    codes.at(byte) = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad) ? byte : stand_in++;
  }
  return codes;
}();

} // namespace

std::string byte_level_spelling(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    text += utf8_of(k_byte_codes.at(static_cast<Byte>(byte)));
  }
  return text;
}

std::optional<int> byte_spelt_as(char32_t code) {
  const auto* found = std::ranges::find(k_byte_codes, code);
  return found == k_byte_codes.end() ? std::nullopt
                                     : std::optional(static_cast<int>(found - k_byte_codes.begin()));
}

Tokenizer::Tokenizer(const Checkpoint& checkpoint)
    : Tokenizer(checkpoint.is_gguf ? vocabulary_of_gguf(checkpoint) : vocabulary_of_folder(checkpoint.path)) {
}

Tokenizer::Tokenizer(Vocabulary vocabulary) : m_vocabulary(std::move(vocabulary)) {
  std::vector<AddedToken> tokens = m_vocabulary.added;
  for (AddedToken& token : tokens) {
    m_added_ids.insert(token.id);
    token.text = token.normalized ? normalized(token.text) : token.text;
  }
  std::ranges::stable_sort(tokens, std::greater(), [](const AddedToken& token) { return token.text.size(); });
  for (const AddedToken& token : tokens) {
    if (!token.text.empty()) {
      (token.normalized ? m_normalized_tokens : m_raw_tokens)
          .at(static_cast<Byte>(token.text[0]))
          .push_back(token);
    }
  }
}

std::vector<int> Tokenizer::encode(const std::string& text) const {
  std::vector<int> ids = m_vocabulary.opening;
  encode_between(text, false, true, ids);
  ids.insert(ids.end(), m_vocabulary.closing.begin(), m_vocabulary.closing.end());
  return ids;
}

std::string Tokenizer::bytes_of(int id) const {
  if (id < 0 || id >= std::ssize(m_vocabulary.pieces)) {
    return {};
  }
  const std::string& piece = m_vocabulary.pieces[id];
  std::string bytes;
  if (m_vocabulary.byte_level && !m_added_ids.contains(id)) {
    for (const Character& character : characters(piece)) {
      bytes += static_cast<char>(byte_spelt_as(character.code.value_or(0)).value_or('?'));
    }
    return bytes;
  }
  if (const auto byte = is_byte_piece(piece) ? parse_number(piece.substr(1, 4)) : std::nullopt) {
    return bytes + static_cast<char>(static_cast<int>(*byte));
  }
  return m_vocabulary.byte_level ? piece : replace_all(piece, k_space_mark, " ");
}

std::string Tokenizer::normalized(std::string text) const {
  for (const Normalizer& normalizer : m_vocabulary.normalizers) {
    text = normalizer(text);
  }
  return text;
}

/// Matches added tokens in the raw text, then normalizes the parts between them and matches again.
void Tokenizer::encode_between(const std::string& text, bool is_normalized, bool opens,
                               std::vector<int>& ids) const {
  static const Pattern trailing_space(R"((*UCP)(?<!\s)\s++\z)");
  static const Pattern leading_space(R"((*UCP)\G\s*)");
  std::size_t start = 0;
  const auto encode_until = [&](std::size_t end, bool stripped) {
    std::string part = text.substr(start, end - start);
    if (const auto space = stripped ? trailing_space.find(part) : std::nullopt) {
      part.resize(space->begin);
    }
    if (!part.empty() && is_normalized) {
      encode_plain(part, opens && start == 0, ids);
    } else if (!part.empty()) {
      encode_between(normalized(part), true, opens && start == 0, ids);
    }
  };
  for (std::size_t at = 0; at < text.size();) {
    const auto& candidates =
        (is_normalized ? m_normalized_tokens : m_raw_tokens).at(static_cast<Byte>(text[at]));
    const auto token = std::ranges::find_if(candidates, [&](const AddedToken& t) {
      return std::string_view(text).substr(at).starts_with(t.text);
    });
    if (token == candidates.end()) {
      ++at;
      continue;
    }
    encode_until(at, token->strips_left);
    ids.push_back(token->id);
    at += token->text.size();
    const auto space = token->strips_right ? leading_space.find(text, at) : std::nullopt;
    start = at = space ? space->end : at;
  }
  encode_until(text.size(), false);
}

void Tokenizer::encode_plain(const std::string& text, bool opens, std::vector<int>& ids) const {
  Words words{text};
  for (const Splitter& splitter : m_vocabulary.splitters) {
    Words finer;
    for (const std::string& word : words) {
      std::ranges::move(splitter(word, opens && finer.empty()), std::back_inserter(finer));
    }
    words = std::move(finer);
  }
  for (const std::string& word : words) {
    encode_word(m_vocabulary.byte_level ? byte_level_spelling(word) : word, ids);
  }
}

void Tokenizer::encode_word(const std::string& word, std::vector<int>& ids) const {
  const auto id_of = [&](std::string_view piece) {
    const auto found = m_vocabulary.ids.find(std::string(piece));
    return found == m_vocabulary.ids.end() ? std::nullopt : std::optional(found->second);
  };
  if (const auto whole = m_vocabulary.whole_words ? id_of(word) : std::nullopt) {
    ids.push_back(*whole);
    return;
  }
  // A character that no id can stand for is dropped, and its neighbours may then merge.
  std::string kept;
  for (const Character& character : characters(word)) {
    kept +=
        m_vocabulary.byte_fallback || m_vocabulary.unknown || id_of(character.bytes) ? character.bytes : "";
  }
  bool after_unknown = false;
  for (const std::string_view piece : merged(kept)) {
    std::vector<std::optional<int>> found{id_of(piece)};
    if (!found[0] && m_vocabulary.byte_fallback) {
      found.clear();
      for (const char byte : piece) {
        found.push_back(id_of(fmt::format("<0x{:02X}>", static_cast<Byte>(byte))));
      }
    }
    const bool unknown = has(found, std::optional<int>());
    if (!unknown) {
      std::ranges::transform(found, std::back_inserter(ids), [](const auto& id) { return *id; });
    } else if (m_vocabulary.unknown && !(after_unknown && m_vocabulary.fuses_unknown)) {
      ids.push_back(*m_vocabulary.unknown);
    }
    after_unknown = unknown;
  }
}

/// Returns the priority of merging two pieces, where lower is sooner, or nothing if they never merge.
std::optional<double> Tokenizer::priority(std::string_view left, std::string_view right) const {
  if (m_vocabulary.scores.empty()) {
    const auto rank = m_vocabulary.ranks.find(pair_key(left, right));
    return rank == m_vocabulary.ranks.end() ? std::nullopt : std::optional<double>(rank->second);
  }
  const auto id = m_vocabulary.ids.find(std::string(left).append(right));
  return id == m_vocabulary.ids.end() ? std::nullopt : std::optional(-m_vocabulary.scores.at(id->second));
}

/// A priority queue of neighbouring pairs keeps this fast even when the whole text is one word.
std::vector<std::string_view> Tokenizer::merged(std::string_view word) const {
  // Each piece is stored at the offset of its first byte, and the other entries are empty.
  std::vector<std::string_view> pieces(word.size() + 1);
  std::vector<std::size_t> previous(word.size() + 1);
  using Pair = std::tuple<double, std::size_t, std::size_t>; // Holds a pair's priority, start and end.
  std::priority_queue<Pair, std::vector<Pair>, std::greater<>> queue;
  const auto end_of = [&](std::size_t start) { return start + pieces[start].size(); };
  const auto offer = [&](std::size_t start) {
    const std::size_t middle = end_of(start);
    previous[middle] = start;
    if (const auto order = middle < word.size() ? priority(pieces[start], pieces[middle]) : std::nullopt) {
      queue.emplace(*order, start, end_of(middle));
    }
  };
  for (const Character& character : characters(word)) {
    pieces[character.bytes.data() - word.data()] = character.bytes;
  }
  for (std::size_t start = 0; start < word.size(); start = end_of(start)) {
    offer(start);
  }
  while (!queue.empty()) {
    const auto [order, start, end] = queue.top();
    queue.pop();
    const std::size_t middle = end_of(start);
    if (middle > start && middle < end && end_of(middle) == end) {
      pieces[middle] = {};
      pieces[start] = word.substr(start, end - start);
      offer(start);
      if (start > 0) {
        offer(previous[start]);
      }
    }
  }
  std::erase(pieces, std::string_view());
  return pieces;
}

} // namespace assay::model
