#include "features/publish/redactor.hpp"

#include "config/secret_search.hpp"
#include "report/page/page.hpp"
#include "system/url.hpp"

namespace assay::publication {
namespace {

/// A shorter name is also a part of ordinary words, so it is removed only where it stands alone.
constexpr std::size_t k_shortest_distinct = 6;
constexpr std::size_t k_long_text = 512;

constexpr const char* k_path_character = R"([^\s"'`\\:;,)<>&|*])";
constexpr const char* k_secret_name =
    R"((?:(?i:api[_-]?key|secret|password|(?:access|auth|api|hf)[_-]token)|[A-Z0-9]_(?:KEY|TOKEN)))";
/// A value that starts like a placeholder or a shell expansion is not a secret.
constexpr const char* k_secret_value = R"((?![<{*&$+])[^\s"'\\]{6,})";

/// These names identify nobody, and reports need them as ordinary words.
bool is_generic(const std::string& name) {
  static const std::vector<std::string> words =
      split("root user admin runner ubuntu debian localhost docker home host shared test build server main "
            "base new null pass fail skip "
            "error cpu gpu cuda metal linux mac macos model models assay llama ollama mlx vllm openai local "
            "bench speed check run",
            ' ');
  return name.size() < 2 || has(words, lower(name)) || parse_number(name) || name.starts_with("127.");
}

std::string any_of(std::vector<std::string> texts) {
  std::ranges::stable_sort(texts, std::greater(), &std::string::size);
  std::ranges::transform(texts, texts.begin(), Pattern::literal);
  return "(?:" + (texts.empty() ? "\\A(?!)" : join(texts, "|")) + ")";
}

/// Returns JSON text with each escaped control as a space, and each other escaped character as itself.
std::string without_escapes(std::string_view json) {
  std::string text;
  for (std::size_t at = json.find('\\'); at != std::string_view::npos; at = json.find('\\')) {
    const char kind = json[at + 1];
    text.append(json.substr(0, at)).push_back(kind == '"' || kind == '\\' ? kind : ' ');
    json.remove_prefix(at + (kind == 'u' ? 6 : 2));
  }
  return text.append(json);
}

std::string host_in(const std::string& url) {
  return http::parse_url(url).value_or(http::Url{.host = url}).host;
}

void withhold_commands(Preflight& preflight, Withholder& withholder) {
  const auto withhold = [&](std::string& text) { text = join(withholder.command(split(text, ' ')), " "); };
  const auto withhold_all = [&](PinnedValues& values) {
    std::ranges::for_each(values, [&](auto& entry) { withhold(entry.second.check); });
  };
  for (PinProbe& probe : preflight.file.probes) {
    if (std::ranges::count(shipped_pins(), probe.command, &PinProbe::command) == 0) {
      probe.command = withholder.command(std::move(probe.command));
    }
  }
  for (Profile& profile : preflight.file.profiles) {
    withhold_all(profile.pins);
    std::ranges::for_each(profile.models, [&](auto& entry) { withhold_all(entry.second.values); });
  }
  if (preflight.measuring) {
    std::ranges::for_each(preflight.measuring->checks, [&](auto& entry) { withhold(entry.second); });
  }
}

} // namespace

Redactor::Redactor(const RunData& run, const Environment& here, const std::vector<std::string>& extra,
                   std::vector<std::string> kept)
    : m_withholder(kept), m_kept(std::move(kept)) {
  std::ranges::transform(m_kept, m_kept.begin(), lower);
  learn(run);
  learn(here);
  learn_values(run);
  add("a text to redact", "(?i:" + any_of(extra) + ")", "<removed>");
  add("a secret", any_of(printed_forms(m_secrets)), "<secret>");
  for (
      const std::string& expression : std::vector<std::string>{
          R"(-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z))",
          R"((?i:bearer) +\K(?=[\w.~+/=-]*\d)[\w.~+/=-]{8,})",
          R"((?<![A-Za-z0-9](?<!\\n))(?:sk-[\w-]{12,}|hf_[A-Za-z0-9]{16,}|gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{16,}|AKIA[A-Z0-9]{16}|xox[abprs]-[\w-]{10,}))",
          fmt::format(R"({}["']?(?: ?[=:] ?)["']?\K{})", k_secret_name, k_secret_value),
          fmt::format(R"(--(?:api-key|hf-token|password) \K{})", k_secret_value),
          R"([?&](?i:token|key|sig|signature|auth)=\K(?![<{*$])[^\s"'\\&#]{6,})",
          R"(://\K[^/\s:@"]+:[^/\s@"]+(?=@))"}) {
    add("a secret", expression, "<secret>");
  }
  add("a home folder", any_of(m_homes) + R"((?![\w.-]))", "<home>");
  add("a temporary path", fmt::format("{}/{}+", any_of(m_temporary), k_path_character), "");
  add("a home folder", fmt::format("/(?:home|Users)/(?:(?!/){})+", k_path_character), "<home>");
  std::ranges::stable_sort(m_names, std::greater(), [](const auto& entry) { return entry.first.size(); });
  for (const auto& [name, placeholder] : m_names) {
    const std::string anywhere = "(?i:" + Pattern::literal(name) + ")";
    add(placeholder.starts_with("<host") ? "a host name" : "a user name",
        name.size() < k_shortest_distinct ? R"((?<![A-Za-z0-9](?<!\\[nt])))" + anywhere + "(?![A-Za-z0-9])"
                                          : anywhere,
        placeholder, name);
  }
  m_any.emplace(join(m_expressions, "|"));
}

void Redactor::add(std::string kind, const std::string& expression, std::string placeholder,
                   std::string name) {
  m_expressions.push_back(expression);
  m_rules.push_back({std::move(kind), Pattern(expression), std::move(placeholder), std::move(name)});
}

void Redactor::learn_name(const char* kind, const std::string& name) {
  const bool is_host = kind == std::string_view("host");
  const bool is_address = name.find_first_not_of("0123456789.") == std::string::npos;
  const std::string brief = lower(is_host && !is_address ? name.substr(0, name.find('.')) : name);
  if (is_host && !has(m_hosts, brief) && name != "::1") {
    m_hosts.push_back(brief);
  }
  const std::string placeholder =
      is_host ? fmt::format("<host-{}>", std::ranges::find(m_hosts, brief) - m_hosts.begin() + 1) : "<user>";
  for (const std::string& spelling : {lower(name), brief}) {
    if (!is_generic(spelling) && spelling != "::1" && !has(m_kept, spelling) && !has(m_kept, brief) &&
        !has(m_names, std::pair(spelling, placeholder))) {
      m_names.emplace_back(spelling, placeholder);
    }
  }
}

void Redactor::learn(const Environment& environment) {
  std::ranges::move(inherited_secrets(environment), std::back_inserter(m_secrets));
  for (const auto& [name, value] : environment) {
    const std::string folder = value.substr(0, value.find_last_not_of('/') + 1);
    if (name == "USER" || name == "LOGNAME") {
      learn_name("user", value);
    } else if ((name == "HOME" || name == "TMPDIR") && folder.size() > 1 && folder[0] == '/') {
      (name == "HOME" ? m_homes : m_temporary).push_back(folder);
    }
  }
}

void Redactor::learn(const RunData& run) {
  static const Pattern home(R"(/(?:home|Users)/([\w.-]+))");
  static const Pattern login(R"(^([\w.-]+)@[\w.-]+$)");
  learn_name("host", run.header.host["name"].text());
  learn(run.header.account);
  for (const Pattern::Match& match : home.find_all(to_json(run.header).dump() + to_json(run.arms).dump())) {
    learn_name("user", match.captured);
  }
  for (const ArmSpec& arm : run.header.plan.arms) {
    learn(arm.env);
    if (!arm.url.empty()) {
      learn_name("host", host_in(arm.url));
    }
    for (const auto* words : {&arm.via, &arm.log_command, &arm.command, &arm.stop}) {
      for (std::size_t i = 1; i < words->size() && fs::path(words->front()).filename() == "ssh"; ++i) {
        const std::string& word = (*words)[i];
        const auto user = login.find(word);
        learn_name("user", user ? user->captured : "");
        if (user || (!word.starts_with('-') && (i == 1 || (words == &arm.via && i + 1 == words->size())))) {
          learn_name("host", word.substr(word.find('@') + 1));
        }
      }
    }
  }
  std::ranges::for_each(run.parts, [&](const RunData& part) { learn(part); });
}

void Redactor::learn_values(const RunData& run) {
  m_withholder.keep_subjects_of(run.header.plan);
  for (const auto& [name, facts] : run.arms) {
    m_withholder.keep(facts.model);
    m_withholder.keep(facts.identity.image);
  }
  with_safe_values(run.header.plan);
  std::ranges::for_each(run.parts, [&](const RunData& part) { learn_values(part); });
}

Plan Redactor::with_safe_values(Plan plan) {
  for (ArmSpec& arm : plan.arms) {
    arm = m_withholder.arm(std::move(arm));
  }
  for (Item& item : plan.items) {
    if (item.command) {
      const std::string before = arm_text(item.command->command);
      item.command->command = m_withholder.arm(std::move(item.command->command));
      if (arm_text(item.command->command) != before) {
        relabel_setup_step(item);
      }
    }
    if (item.preflight) {
      withhold_commands(*item.preflight, m_withholder);
    }
  }
  for (KnownIssue& issue : plan.known_issues) {
    issue.link = m_withholder.link(issue.link);
  }
  return plan;
}

/// Folders are numbered, so that two files of one name stay two. A file's own name stays, since it says what
/// was run.
std::string Redactor::stand_in_for(const std::string& temporary_path) {
  const fs::path path = temporary_path;
  const bool is_folder = has(m_temporary, path.parent_path().string()) && path.extension() != ".gguf";
  const std::size_t number =
      m_folders.emplace(is_folder ? path : path.parent_path(), m_folders.size() + 1).first->second;
  return fmt::format("<temporary-{}>{}", number, is_folder ? "" : "/" + path.filename().string());
}

std::string Redactor::operator()(std::string text) {
  text = m_withholder(std::move(text));
  for (auto rule = m_rules.begin(); rule != m_rules.end() && m_any->is_in(text); ++rule) {
    std::string result;
    std::size_t from = 0;
    for (const Pattern::Match& match : rule->pattern.find_all(text)) {
      result += text.substr(from, match.begin - from) +
                (rule->placeholder.empty() ? stand_in_for(match.captured) : rule->placeholder);
      from = match.end;
    }
    text = std::move(result.append(text, from));
  }
  return text;
}

Json Redactor::json(const Json& value) {
  static const Pattern names_secret(fmt::format("{}$", k_secret_name));
  static const Pattern could_be_secret(fmt::format("^{}", k_secret_value));
  const auto is_clean = [&](const std::string& text) {
    return !leftover_in(text, false) && m_withholder(text) == text;
  };
  if (value.is_string()) {
    return (*this)(value.text());
  }
  // Most values hold nothing to remove, and one search of their text shows it.
  if (const std::string text = value.dump();
      is_clean(text) && (!contains(text, "\\") || is_clean(without_escapes(text)))) {
    return value;
  }
  Json result = value.is_array() ? Json::array() : (value.is_object() ? Json::object() : value);
  std::ranges::for_each(value.items(), [&](const Json& item) { result.push(json(item)); });
  for (const auto& [key, item] : value.members()) {
    result.set((*this)(key),
               names_secret.is_in(key) && could_be_secret.is_in(item.text()) ? Json("<secret>") : json(item));
  }
  return result;
}

std::optional<Redactor::Leftover> Redactor::leftover_in(std::string_view content, bool is_page) const {
  // In a long text one search for each rule is quicker than one for them all.
  const bool may_hold_one = content.size() > k_long_text || m_any->is_in(content);
  for (auto rule = m_rules.begin(); may_hold_one && rule != m_rules.end(); ++rule) {
    // A page's own code and its encoded images hold every short word by chance.
    if (is_page && !rule->name.empty() &&
        (rule->name.size() < k_shortest_distinct || report::is_in_every_page(rule->name))) {
      continue;
    }
    if (const auto match = rule->pattern.find(content)) {
      return Leftover{match->begin, rule->kind, rule->name};
    }
  }
  return std::nullopt;
}

} // namespace assay::publication
