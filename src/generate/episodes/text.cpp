#include "generate/episodes/text.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

#include <set>

namespace assay {

namespace {

using namespace std::string_literals;

/// The character this far above a byte of 0x80 or more stands for it.
constexpr char32_t k_byte_offset = 0xf700;

const std::vector<std::string> k_plain_words{"a",    "plum",     "Oslo", "weigh it",
                                             "Yes.", "one, two", "x1",   "see the sea"};

const std::vector<std::vector<std::string>> k_text_kinds{
    {" ", "  ", "    ", "\t", " \t "},
    {"\n", "\n\n", " \n", "\n  ", "\n\n\n"},
    {"\r\n", "\r", "\r\n\r\n"},
    {"\x1b[31m", "\x01", "\x7f", "\b", "\f", "\v", "\0"s, "\u0085"},
    {"\"", "'", "\"hi\"", "`", "```", "\"\""},
    {"\\", "\\n", "\\\\", "\\\"", "\\u00e9", "C:\\new"},
    {"{", "}", "[", "]", "{}", "}}", "{\"k\": [1]}", "{{ x }}", "{% x %}"},
    {"<", ">", "&", "<b>", "</b>", "&amp;", "&#10;", "<!-- -->", "]]>", "<a href=\"x\">"},
    {"<tool", "</thin", "<|x|>", "<|", "|>", "<func", "</para", "[TOOL", "<thinker>"},
    {"007", "42", "-1", "1e3", "true", "null", "None", "False", "3.0", "[]"},
    {"é", "Größe", "東京", "“a”", "–", "…", "Ωμ", "שלום", "ÿ", "\u00ad"},
    {"🙂", "👩‍🔬", "𐍈", "🇳🇴"},
    {"e\u0301", "\u200b", "\ufeff", "\u00a0", "\u2028", "\ufb01", "\ufffd", "\u202e", "\u3000"},
    {",", ":", "=", ";", "%s", "$1", "#", "*", "/", "~", "data: ", "--"},
    {std::string(40, '-'), std::string(34, ' '), std::string(36, 'a')},
    {}, // This kind is any character of Unicode.
};

bool stands_for_a_byte(char32_t code) {
  return code >= k_byte_offset + 0x80 && code <= k_byte_offset + 0xff;
}

std::string any_character(stats::Random& random) {
  const auto code =
      static_cast<char32_t>(0xa1 + random.below(random.pick(std::array{0x700U, 0xff00U, 0x10ff00U})));
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return utf8_of(is_surrogate || stands_for_a_byte(code) ? U'\uffff' : code);
}

const char* kind_of_character(char32_t code) {
  if (stands_for_a_byte(code)) {
    return "invalid byte";
  }
  if (code >= 0xa0) {
    return code == U'\ufffd' ? "replacement character" : "non-ASCII";
  }
  for (const auto& [members, name] : {std::pair<std::string_view, const char*>("\n", "line break"),
                                      {"\r", "carriage return"},
                                      {"\t", "tab"},
                                      {"\"'`", "quote"},
                                      {"\\", "backslash"},
                                      {"{}[]", "bracket"},
                                      {"<>", "angle bracket"},
                                      {"&", "ampersand"},
                                      {",:=;%$#*/~|-.!", "punctuation"}}) {
    if (members.find(static_cast<char>(code)) != std::string_view::npos) {
      return name;
    }
  }
  return code < U' ' || code >= 0x7f ? "control character" : nullptr;
}

} // namespace

std::size_t text_kind_count() {
  return k_text_kinds.size();
}

std::string awkward_text(stats::Random& random, const std::vector<std::size_t>& kinds) {
  std::string text;
  for (std::size_t left = 1 + random.below(4); left > 0; --left) {
    if (kinds.empty() || random.below(4) == 0) {
      const std::string& word = random.pick(k_plain_words);
      text += (text.empty() || random.below(2) == 0 ? "" : " ") + word;
    } else {
      const std::vector<std::string>& kind = k_text_kinds.at(random.pick(kinds));
      text += kind.empty() ? any_character(random) : random.pick(kind);
    }
  }
  // Parsers trim, so white space at an end is tried more often than its kind alone would have it.
  if (!kinds.empty() && random.below(6) == 0) {
    const std::string& space = random.pick(k_text_kinds.at(random.below(3) / 2));
    text.insert(random.below(2) == 0 ? 0 : text.size(), space);
  }
  return text;
}

std::string all_text_of_kind(std::size_t kind) {
  return k_text_kinds.at(kind).empty() ? "\U0010ffff" : join(k_text_kinds[kind], "x");
}

std::vector<std::string> text_features(std::string_view text) {
  constexpr std::size_t long_run = 16;
  std::set<std::string> features;
  std::size_t run = 0;
  std::string_view last;
  for (const auto& [bytes, code] : characters(text)) {
    if (const char* kind = kind_of_character(code.value_or(0))) {
      features.emplace(kind);
    }
    run = std::exchange(last, bytes) == bytes ? run + 1 : 0;
    if (run == long_run) {
      features.emplace("long run");
    }
  }
  if (text.starts_with(' ') || text.ends_with(' ')) {
    features.emplace("space at an end");
  }
  if (Json::parse(text) || text == "None" || text == "False") {
    features.emplace("like JSON");
  }
  return {features.begin(), features.end()};
}

std::string invalid_byte(stats::Random& random) {
  return utf8_of(k_byte_offset + random.pick(std::array<char32_t, 4>{0x80, 0xc3, 0xe6, 0xf8}));
}

std::string with_invalid_bytes(std::string_view text) {
  std::string result;
  for (const auto& [bytes, code] : characters(text)) {
    result +=
        code && stands_for_a_byte(*code) ? std::string(1, static_cast<char>(*code - k_byte_offset)) : bytes;
  }
  return result;
}

std::string filler_text(stats::Random random, int bytes) {
  std::string text;
  while (std::ssize(text) < bytes) {
    for (std::size_t syllables = 2 + random.below(3); syllables > 0; --syllables) {
      text += random.pick(std::string_view("bdfghklmnprstv"));
      text += random.pick(std::string_view("aeiou"));
    }
    text += ' ';
  }
  text.resize(static_cast<std::size_t>(bytes));
  return text;
}

} // namespace assay
