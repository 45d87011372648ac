#include "config/secret_search.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/text.hpp"
#include "config/engine_data.hpp"

#include <fmt/format.h>

#include <set>

namespace assay {

namespace {

/// Nobody told assay that an inherited value is a secret, so it takes a longer one to count.
constexpr std::size_t k_shortest_inherited = 8;

/// Returns whether the value is a small number, a switch or empty. Such a value is no secret, whatever its
/// name.
bool is_harmless_setting(std::string_view value) {
  static const Pattern setting(R"((?i)\A(?:-?\d{0,5}(?:\.\d+)?|true|false|on|off|yes|no|none|auto)\z)");
  return setting.is_in(value);
}

/// An API key may be any text, such as "123", since the server demands it.
bool is_secret(std::string_view name, std::string_view value) {
  return names_secret(name) && !value.empty() &&
         (as_variable(name).ends_with("API_KEY") || !is_harmless_setting(value));
}

bool is_header_flag(std::string_view name) {
  const std::string variable = as_variable(name);
  return name == "-H" || variable.ends_with("HEADER") || variable.ends_with("HEADERS");
}

/// Adds the span unless it overlaps an earlier find, or is a placeholder or a shell's variable.
void add(std::vector<SecretSpan>& spans, std::string_view text, SecretSpan span) {
  const std::string_view value = text.substr(span.begin, span.end - span.begin);
  const auto overlaps = [&](const SecretSpan& other) {
    return span.begin < other.end && other.begin < span.end;
  };
  if (!value.empty() && !value.starts_with('$') && !contains(value, "{env:") &&
      std::ranges::none_of(spans, overlaps)) {
    spans.push_back(std::move(span));
  }
}

/// Adds each value that follows a match of `opening`, if the name that the match captures is a secret's.
void add_named(std::vector<SecretSpan>& spans, std::string_view text, const Pattern& opening,
               std::string_view endings, const std::string& label = {}) {
  for (const Pattern::Match& match : opening.find_all(text)) {
    const bool is_quoted = match.end < text.size() && (text[match.end] == '"' || text[match.end] == '\'');
    const std::size_t begin = match.end + (is_quoted ? 1 : 0);
    const std::size_t end =
        std::min(text.size(), text.find_first_of(is_quoted ? text.substr(match.end, 1) : endings, begin));
    if (is_secret(match.captured, text.substr(begin, end - begin))) {
      add(spans, text, {begin, end, label.empty() ? as_variable(match.captured) : label});
    }
  }
}

std::string percent_encoded(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = std::isalnum(byte) != 0 || contains("-._~", {&c, 1});
    result += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return result;
}

} // namespace

std::string as_variable(std::string_view name) {
  std::string variable = upper(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  std::ranges::replace_if(variable, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return variable;
}

bool names_secret(std::string_view name) {
  static const Pattern secret(
      "(?:(?:^|_)(?:KEYS?|TOKEN|HFT|PASS|PAT|AUTH|BEARER|JWT|SIG|SIGNATURE)|(?:API|ACCESS|AUTH)(?:KEY|TOKEN)|"
      "SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTHORIZATION|COOKIE)$");
  // These are switches, a model's tokens, and keys that open nothing.
  static const Pattern harmless(
      "^(?:NO|USE|ENABLE|DISABLE|SKIP)_|(?:^|_)(?:(?:BOS|EOS|EOT|PAD|UNK|SEP|MASK|STOP|START|END|IMAGE|THINK|"
      "MAX|MIN|PER|FIRST)_TOKEN|(?:PUBLIC|CACHE|SORT)_KEY)$");
  const std::string variable = as_variable(name);
  return secret.is_in(variable) && !harmless.is_in(variable);
}

std::vector<SecretSpan> secrets_in(std::string_view name, std::string_view value) {
  static const Pattern credentials(R"((?i)\b(?:bearer|(?<=: )(?:basic|token)) +\K[^\s"']+)");
  static const Pattern header(R"((?i)\A(?!(?:content-type|accept|user-agent|host):)[\w-]+: *+\K.+)");
  static const Pattern password(R"(://[^/\s:@"'{]*:\K[^/\s"']+(?=@)|https?://\K[^/\s:@"']+(?=@))");
  static const Pattern parameter(R"([?&]([\w.-]+)=)");
  // In prose and in code, "token: 3" and "key=len" name nothing secret.
  static const Pattern field(R"((?<![\w{-])(?!(?i:token|key|pass) *:)([\w-]+)(?:["']: *| *: +))");
  static const Pattern assignment(R"((?<![\w-])(?!(?:keys?|pass|pat|sig)=)(?:([\w-]+)=|(--?[\w-]+) +(?!-)))");
  std::vector<SecretSpan> spans;
  if (is_secret(name, value)) {
    if (!contains(value, "{env:")) {
      spans.push_back({0, value.size(), as_variable(name)});
    }
    return spans;
  }
  const auto add_matches = [&](const Pattern& pattern, const char* label) {
    for (const Pattern::Match& match : pattern.find_all(value)) {
      add(spans, value, {match.begin, match.end, label});
    }
  };
  // Outside a header, "bearer" is an ordinary word.
  if (contains(lower(value), "authorization") || is_header_flag(name) || value.starts_with("Bearer ")) {
    add_matches(credentials, "BEARER");
  }
  if (is_header_flag(name)) {
    add_matches(header, "HEADER_SECRET");
  }
  add_matches(password, "URL_PASSWORD");
  add_named(spans, value, parameter, "&# \t\n\"'", "URL_SECRET");
  add_named(spans, value, field, " \t\n\"',}", "HEADER_SECRET");
  add_named(spans, value, assignment, " \t\n\"';&|");
  std::ranges::sort(spans, {}, &SecretSpan::begin);
  return spans;
}

std::vector<std::vector<SecretSpan>> secrets_in(const std::vector<std::string>& words) {
  static const Pattern assignment(R"(\A([\w.-]+)=)");
  static const Pattern further_key(R"(\A(?=.*\d)\w[\w-]{7,}\z)");
  std::vector<std::vector<SecretSpan>> all(words.size());
  std::string flag;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool is_value = names_secret(flag) && !word.starts_with("--");
    const auto own = is_value ? std::nullopt : assignment.find(word);
    const bool is_flag = !is_value && !own && word.starts_with('-');
    const std::size_t offset = own ? own->end : 0;
    if (!is_flag) {
      all[i] = secrets_in(own ? own->captured : flag, std::string_view(word).substr(offset));
    }
    for (SecretSpan& span : all[i]) {
      span.begin += offset;
      span.end += offset;
    }
    // vLLM takes several keys after one flag.
    const bool goes_on = flag == "--api-key" && i + 1 < words.size() && further_key.is_in(words[i + 1]);
    if (is_flag || !goes_on) {
      flag = is_flag ? word : "";
    }
  }
  return all;
}

std::vector<std::string> inherited_secrets(const Environment& environment) {
  std::vector<std::string> secrets;
  for (const auto& [name, value] : environment) {
    for (const SecretSpan& span : secrets_in(name, value)) {
      const std::string secret = value.substr(span.begin, span.end - span.begin);
      std::error_code ignored;
      const bool is_path = secret.starts_with('/') && fs::exists(secret, ignored);
      if (secret.size() >= k_shortest_inherited && !is_path) {
        secrets.push_back(secret);
      }
    }
  }
  return secrets;
}

std::vector<std::string> printed_forms(const std::vector<std::string>& secrets) {
  std::set<std::string> forms;
  for (const std::string& secret : secrets) {
    std::vector<std::string> parts = split(replace_all(secret, "\n", ","), ',');
    parts.push_back(secret);
    if (lower(secret).starts_with("bearer ") || lower(secret).starts_with("basic ")) {
      parts.push_back(secret.substr(secret.find(' ')));
    }
    for (const std::string& part : parts) {
      const std::string plain(trim(part));
      // Clients that insist on a key are given the server's name, which its log is full of.
      if (plain.size() >= k_shortest_masked && !has(engine_data().dummy_keys, plain)) {
        const std::string json = Json(plain).dump();
        forms.insert({plain, json.substr(1, json.size() - 2), percent_encoded(plain)});
      }
    }
  }
  return {forms.begin(), forms.end()};
}

} // namespace assay
