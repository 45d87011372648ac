#include "config/variables.hpp"

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "base/text.hpp"

namespace assay {

namespace {

constexpr int k_max_depth = 8;
constexpr std::size_t k_max_bytes = std::size_t{1} << 20U;

/// These variables are filled in at each launch, not when the plan is read.
const std::vector<std::string> k_late_names{"port", "prompt", "tokens", "image"};

/// `${NAME}` is not matched, because it is meant for a shell.
const Pattern& placeholder() {
  static const Pattern pattern(R"((?<!\$)\{[A-Za-z_][\w-]*\})");
  return pattern;
}

const Pattern& placeholder_or_escape() {
  static const Pattern pattern(R"((?<!\$)(?:\{\{[A-Za-z_][\w-]*\}\}|\{[A-Za-z_][\w-]*\}))");
  return pattern;
}

/// Replaces each match with the result of `value` on the text inside its outer braces.
template <typename Value>
std::string replace_matches(const Pattern& pattern, std::string_view text, Value value) {
  std::string result;
  std::size_t done = 0;
  for (const Pattern::Match& match : pattern.find_all(text)) {
    result += text.substr(done, match.begin - done);
    result += value(match.captured.substr(1, match.captured.size() - 2));
    done = match.end;
  }
  return result.append(text.substr(done));
}

std::string text_of(const Json& value) {
  return value.is_string() ? value.text() : value.dump();
}

} // namespace

Variables::Variables(std::map<std::string, std::string> overrides) : m_overrides(std::move(overrides)) {}

void Variables::set(const std::string& name, const Json& value) {
  if (assay::has(k_late_names, name)) {
    throw UsageError("assay fills in {{{}}} itself; choose another name", name);
  }
  if (value.is_object()) {
    throw UsageError("a variable is text, a number or a list of words");
  }
  m_values[name] = value;
}

void Variables::set_verbatim(const std::string& name, const std::string& text) {
  m_values[name] = escape_variables(text);
}

bool Variables::has(const std::string& name) const {
  return m_values.contains(name) || m_overrides.contains(name);
}

std::vector<std::string> Variables::lookup(const std::string& name, std::set<std::string>* used,
                                           int depth) const {
  if (assay::has(k_late_names, name)) {
    return {"{" + name + "}"};
  }
  if (!has(name)) {
    std::vector<std::string> names = k_late_names;
    std::ranges::transform(m_values, std::back_inserter(names),
                           [](const auto& entry) { return entry.first; });
    throw UsageError(
        "no variable is called {0} (give it with --set, or write {{{{{1}}}}} to keep the braces){2}",
        in_quotes(name), name, suggestion(name, names));
  }
  if (depth > k_max_depth) {
    throw UsageError("the variable {} names itself, or nests over {} deep", in_quotes(name), k_max_depth);
  }
  m_ever_used->insert(name);
  if (used != nullptr) {
    used->insert(name);
  }
  if (is_overridden(name)) {
    return {m_overrides.at(name)};
  }
  const Json& value = m_values.at(name);
  std::vector<std::string> words;
  std::ranges::transform(value.is_array() ? value.items() : std::vector{value}, std::back_inserter(words),
                         text_of);
  return expand_words(words, used, depth + 1);
}

std::string Variables::expand_text(std::string_view text, std::set<std::string>* used, int depth) const {
  std::size_t bytes = 0;
  return replace_matches(placeholder_or_escape(), text, [&](const std::string& name) {
    if (name.starts_with('{')) {
      return assay::has(k_late_names, name.substr(1, name.size() - 2)) ? "{" + name + "}" : name;
    }
    std::string value = join(lookup(name, used, depth), " ");
    if (bytes += value.size(); bytes > k_max_bytes) {
      throw UsageError("its variables expand past the limit of 1 MiB");
    }
    return value;
  });
}

std::vector<std::string> Variables::expand_words(const std::vector<std::string>& words,
                                                 std::set<std::string>* used, int depth) const {
  constexpr std::size_t max_words = 10'000;
  std::vector<std::string> result;
  for (const std::string& word : words) {
    if (const auto match = placeholder().find(word); match && match->captured == word) {
      std::ranges::move(lookup(word.substr(1, word.size() - 2), used, depth), std::back_inserter(result));
    } else {
      result.push_back(expand_text(word, used, depth));
    }
    if (result.size() > max_words) {
      throw UsageError("its variables expand past the limit of {} words", max_words);
    }
  }
  return result;
}

std::string Variables::expand(std::string_view text, std::set<std::string>* used) const {
  return expand_text(text, used, 0);
}

std::vector<std::string> Variables::expand(const std::vector<std::string>& words,
                                           std::set<std::string>* used) const {
  return expand_words(words, used, 0);
}

std::string escape_variables(std::string_view text) {
  return replace_matches(placeholder(), text, [](const std::string& name) {
    return has(k_late_names, name) ? "{" + name + "}" : "{{" + name + "}}";
  });
}

std::string fill_in(std::string_view text, const std::map<std::string, std::string>& values) {
  return replace_matches(placeholder(), text, [&](const std::string& name) {
    return values.contains(name) ? values.at(name) : "{" + name + "}";
  });
}

} // namespace assay
