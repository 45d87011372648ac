#include "base/pattern.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

namespace assay {

namespace {

std::string message_of(int code) {
  std::array<PCRE2_UCHAR, 200> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

} // namespace

Pattern::Pattern(const std::string& expression) : m_expression(expression) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.c_str()), expression.size(),
                    PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_MULTILINE, &error, &offset, nullptr);
  if (code == nullptr) {
    throw UsageError("{} is not a pattern: {}, at character {}", in_quotes(expression), message_of(error),
                     offset + 1);
  }
  m_code.reset(code, pcre2_code_free);
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
}

std::optional<Pattern::Match> Pattern::find(std::string_view text, std::size_t from) const {
  const auto* code = static_cast<const pcre2_code*>(m_code.get());
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create_from_pattern(code, nullptr), pcre2_match_data_free);
  const auto attempt = [&](std::uint32_t options) {
    return pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()), text.size(), from,
                       options, data.get(), nullptr);
  };
  int groups = attempt(0);
  groups = groups == PCRE2_ERROR_JIT_STACKLIMIT ? attempt(PCRE2_NO_JIT) : groups;
  if (groups == PCRE2_ERROR_NOMATCH) {
    return std::nullopt;
  }
  if (groups < 0) {
    throw Error("the pattern {} gave up: {}", in_quotes(m_expression), message_of(groups));
  }
  const PCRE2_SIZE* edges = pcre2_get_ovector_pointer(data.get());
  std::size_t group = groups > 1 ? 1 : 0;
  while (edges[2 * group] == PCRE2_UNSET) {
    ++group;
  }
  return Match{edges[0], edges[1],
               std::string(text.substr(edges[2 * group], edges[(2 * group) + 1] - edges[2 * group]))};
}

std::vector<Pattern::Match> Pattern::find_all(std::string_view text) const {
  std::vector<Match> matches;
  for (std::size_t from = 0; from <= text.size();) {
    auto match = find(text, from);
    if (!match) {
      break;
    }
    from = std::max(match->end, match->begin + 1);
    matches.push_back(std::move(*match));
  }
  return matches;
}

std::string Pattern::literal(std::string_view text) {
  std::string expression;
  for (const char c : text) {
    expression += contains(R"(\^$.|?*+()[]{})", {&c, 1}) ? std::string{'\\', c} : std::string{c};
  }
  return expression;
}

std::string Pattern::whole(std::string_view expression) {
  return fmt::format(R"(\A(?:{})\z)", expression);
}

std::string_view line_at(std::string_view text, std::size_t offset) {
  const std::size_t begin = text.substr(0, offset).rfind('\n') + 1;
  return text.substr(begin, text.find('\n', offset) - begin);
}

} // namespace assay
