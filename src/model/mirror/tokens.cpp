#include "model/mirror/tokens.hpp"

#include "base/utf8.hpp"

#include <cctype>

namespace assay::model {

namespace {

/// Parsers and lazy grammars wake at these bytes, so they are read back as stand-ins, as markers are.
constexpr std::string_view k_swapped_bytes = "<{";

bool is_letter_or_digit(unsigned char byte) {
  return byte < 0x80 && std::isalnum(byte) != 0;
}

std::string letters_of(std::string text) {
  std::erase_if(text, [](unsigned char byte) { return !is_letter_or_digit(byte) && byte != '/'; });
  return text;
}

/// Returns how many bytes at the start of `text` make a character that a prompt can hold as it is.
std::size_t readable_bytes(std::string_view text) {
  constexpr std::size_t longest_character = 4;
  constexpr char32_t first_after_controls = 0xa1;
  const auto [bytes, code] = characters(text.substr(0, longest_character)).front();
  const bool is_printable_ascii = code >= U' ' && code <= U'~' && !contains(k_swapped_bytes, bytes);
  return is_printable_ascii || code == U'\n' || code >= first_after_controls ? bytes.size() : 0;
}

} // namespace

MirrorTokens::MirrorTokens(const Mirror& mirror) {
  constexpr int bytes = 256;
  for (int byte = 0; byte < bytes; ++byte) {
    add(std::string(1, static_cast<char>(byte)), Kind::plain);
  }
  add(std::string(k_merged_bytes), Kind::plain);
  std::vector<std::string> pieces = mirror.pieces;
  std::ranges::for_each(k_coin_faces, [&](const CoinFace& face) { pieces.emplace_back(face.text); });
  for (const Marker& marker : mirror.markers) {
    const int id = add(marker.text, marker.is_control ? Kind::control : Kind::added);
    add_stand_in(id, fmt::format("{}.{}", letters_of(marker.text), id), true);
  }
  for (const std::string& piece : pieces) {
    if (!piece.empty() && !m_ids.contains(piece)) {
      const int id = add(piece, Kind::plain);
      m_pieces.at(static_cast<unsigned char>(piece[0])).push_back(id);
      // A coin's face is said only by the coin.
      if (std::ranges::count(k_coin_faces, piece, &CoinFace::text) == 0) {
        add_stand_in(id, fmt::format("piece.{}", id), false);
      }
    }
  }
  for (int byte = 0; byte < bytes; ++byte) {
    if (!is_letter_or_digit(static_cast<unsigned char>(byte))) {
      add_stand_in(byte, fmt::format("x{:02x}", byte), contains(k_swapped_bytes, m_tokens[byte].bytes));
    }
  }
  add(std::string(k_coin), Kind::added);
  for (Index* index : {&m_special, &m_pieces}) {
    for (std::vector<int>& ids : *index) {
      std::ranges::stable_sort(ids, std::greater(), [&](int id) { return m_tokens[id].bytes.size(); });
    }
  }
}

int MirrorTokens::add(std::string bytes, Kind kind) {
  const auto id = static_cast<int>(m_tokens.size());
  if (kind != Kind::plain && !bytes.empty()) {
    m_special.at(static_cast<unsigned char>(bytes[0])).push_back(id);
  }
  m_ids.emplace(bytes, id);
  m_tokens.push_back({std::move(bytes), kind, id});
  return id;
}

void MirrorTokens::add_stand_in(int id, const std::string& name, bool is_swapped) {
  const int stand_in = m_stand_ins[id] = add(fmt::format("[[{}]]", name), Kind::added);
  m_tokens[stand_in].says = id;
  m_tokens[id].says = is_swapped ? stand_in : id;
}

std::optional<int> MirrorTokens::match(const Index& index, std::string_view text) const {
  const std::vector<int>& ids = index.at(static_cast<unsigned char>(text[0]));
  const auto found = std::ranges::find_if(ids, [&](int id) { return text.starts_with(m_tokens[id].bytes); });
  return found == ids.end() ? std::nullopt : std::optional(*found);
}

Script MirrorTokens::script_for(std::string_view text, bool in_pieces) const {
  Script script;
  const auto say = [&](int id, const std::string& spelling) {
    script.prompt += spelling;
    script.tokens.push_back(m_tokens[id].bytes);
    text.remove_prefix(m_tokens[id].bytes.size());
  };
  const auto hides_a_marker = [&](int piece) {
    for (std::size_t i = 1; i < m_tokens[piece].bytes.size(); ++i) {
      if (match(m_special, text.substr(i))) {
        return true;
      }
    }
    return false;
  };
  while (!text.empty()) {
    const auto special = match(m_special, text);
    const auto piece = match(m_pieces, text);
    // Some tokenizers take a word whole if it is a token, so a piece's text is never written out.
    const std::size_t readable = special || piece ? 0 : readable_bytes(text);
    for (std::size_t i = 0; i < readable; ++i) {
      say(static_cast<unsigned char>(text[0]), std::string(1, text[0]));
    }
    if (readable == 0) {
      int id = static_cast<unsigned char>(text[0]);
      if (special && m_stand_ins.contains(*special)) {
        id = *special;
      } else if (piece && in_pieces && m_stand_ins.contains(*piece) && !hides_a_marker(*piece)) {
        id = *piece;
      }
      say(id, m_tokens[m_stand_ins.contains(id) ? m_stand_ins.at(id) : id].bytes);
    }
  }
  return script;
}

int MirrorTokens::count(std::string_view prompt) const {
  int tokens = 0;
  for (; !prompt.empty(); ++tokens) {
    const auto special = match(m_special, prompt);
    prompt.remove_prefix(special ? m_tokens[*special].bytes.size() : 1);
  }
  return tokens;
}

std::string MirrorTokens::prompt_from(std::string_view said) const {
  std::string prompt;
  while (!said.empty()) {
    const auto special = match(m_special, said);
    prompt += special ? m_tokens[m_tokens[*special].says].bytes : std::string(1, said[0]);
    said.remove_prefix(special ? m_tokens[*special].bytes.size() : 1);
  }
  return prompt;
}

} // namespace assay::model
