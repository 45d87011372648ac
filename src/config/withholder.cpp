#include "config/withholder.hpp"

#include "base/pattern.hpp"
#include "config/engine_data.hpp"
#include "config/secret_search.hpp"

namespace assay {

namespace {

/// The values of these flags and variables are settings, names of models, or paths. They are spelt as by
/// `as_variable`, and each engine adds its own. Counts and switches need no entry.
constexpr const char* k_settings =
    "MODEL MODEL_PATH MODEL_URL MODEL_DRAFT DRAFT_MODEL MMPROJ MMPROJ_URL LORA ADAPTER ADAPTER_PATH "
    "TOKENIZER "
    "ALIAS SERVED_MODEL_NAME HF_REPO HF_FILE REVISION HOST DEVICE DEVICE_DRAFT SPLIT_MODE TENSOR_SPLIT NUMA "
    "OVERRIDE_TENSOR CACHE_TYPE_K CACHE_TYPE_V CACHE_TYPE_K_DRAFT CACHE_TYPE_V_DRAFT KV_CACHE_DTYPE DTYPE "
    "QUANTIZATION LOAD_FORMAT ROPE_SCALING POOLING SAMPLERS SPEC_TYPE CHAT_TEMPLATE CHAT_TEMPLATE_FILE "
    "REASONING_FORMAT REASONING_PARSER TOOL_CALL_PARSER ATTENTION_BACKEND LOG_LEVEL OUTPUT GPUS "
    "CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HSA_OVERRIDE_GFX_VERSION HF_HOME "
    "HF_ENDPOINT HOME PATH TMPDIR PYTHONPATH LD_LIBRARY_PATH LD_PRELOAD DYLD_LIBRARY_PATH";

/// These are the values of switches, and common programs with their subcommands. Each engine adds its own.
constexpr const char* k_words =
    "on off true false yes no auto none all cpu cuda metal vulkan json jsonl env sh bash python python3 uv "
    "uvx ssh sudo nice taskset numactl srun docker podman kubectl serve server run exec stop kill rm logs";

bool is_setting(std::string_view name) {
  static const std::vector<std::string> names = split(k_settings, ' ');
  const EngineData& engines = engine_data();
  std::string variable = as_variable(name);
  for (const std::string& prefix : engines.flag_variable_prefixes) {
    variable = replace_all(std::move(variable), prefix, "");
  }
  return has(engines.safe_short_flags, name) || has(names, variable) || has(engines.safe_settings, variable);
}

/// A number of more than five digits could be a code, unless its name says that it is a size.
bool is_size(std::string_view name, std::string_view value) {
  static const Pattern size(
      R"(^C$|(?:^|_)(?:CTX|CONTEXT|LEN|LENGTH|SIZE|TOKENS|BYTES|SEED|FREQ|RAM)(?:_|$))");
  return parse_number(value) && size.is_in(as_variable(name));
}

/// Returns whether the value is unlikely to occur in a text by chance.
bool is_distinct(std::string_view value) {
  static const Pattern ordinary(R"(\A(?:[A-Za-z][a-z]{0,6}|[\d.]{0,8})\z)");
  return value.size() >= k_shortest_masked && !ordinary.is_in(value);
}

bool is_word_character(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

/// Returns whether the range is a whole word. An escape such as `\n` or `%20` before it does not count as a
/// letter.
bool stands_alone(std::string_view text, std::size_t begin, std::size_t end) {
  const bool follows_escape =
      (begin >= 2 && text[begin - 2] == '\\') || (begin >= 3 && text[begin - 3] == '%');
  return (begin == 0 || !is_word_character(text, begin - 1) || follows_escape) &&
         !is_word_character(text, end);
}

} // namespace

Withholder::Withholder(const std::vector<std::string>& kept) {
  std::ranges::for_each(kept, [&](const std::string& word) { keep(word); });
}

void Withholder::keep(const std::string& word) {
  // A model may be named by its URL, which is never safe as a whole.
  if (!word.empty() && !contains(word, "://") && !is_kept(word)) {
    m_kept.push_back(lower(word));
  }
}

void Withholder::keep_subjects_of(const Plan& plan) {
  for (const ArmSpec& spec : plan.arms) {
    keep(spec.model);
  }
  for (const Item& item : plan.items) {
    for (const Knob& knob : item.tuning ? item.tuning->knobs : std::vector<Knob>()) {
      keep(names_secret(knob.name) ? "" : knob.name);
    }
  }
}

bool Withholder::is_kept(std::string_view word) const {
  return has(m_kept, lower(word));
}

bool Withholder::is_safe_anywhere(std::string_view value) const {
  static const std::vector<std::string> words = split(k_words, ' ');
  static const Pattern numbers(R"(\A(?:-?\d{1,5}(?:\.\d{1,6})?[kKmMgGs%]?(?:[,:-](?!\z)|\z)){0,16}\z)");
  static const Pattern placeholder(
      R"(\A(?:(?:[\d.]+:|localhost:)?\{[\w:]+\}(?::\d{1,5})?|<[\w-]+>(?:\{prompt\})?)\z)");
  static const Pattern file(R"(\A[\w./~+<> -]*(?:\.(?:gguf|safetensors|jinja|py|sh|toml)|/(?:python[\d.]*|)" +
                            join(engine_data().safe_programs, "|") + R"())\z)");
  return has(words, lower(value)) || has(engine_data().safe_words, lower(value)) || is_kept(value) ||
         numbers.is_in(value) || placeholder.is_in(value) ||
         (file.is_in(value) && (value.starts_with('/') || !contains(value, " ")) && !contains(value, " -"));
}

std::string Withholder::value_of(std::string_view name, const std::string& value) {
  static const Pattern reference(R"(\A(?:\{env:\w+\}|<[\w-]+>)?\z)");
  if (names_secret(name)) {
    return reference.is_in(value) ? value : withhold(value, name);
  }
  if (is_safe_anywhere(value) || is_size(name, value)) {
    return value;
  }
  if ((is_setting(name) || is_kept(name)) && contains(value, "://")) {
    return link(value);
  }
  return (is_setting(name) || is_kept(name)) && secrets_in("", value).empty() ? value : withhold(value, name);
}

std::string Withholder::withhold(const std::string& value, std::string_view name) {
  static const Pattern piece(R"(\{[\w:]+\}|[^\s,;:=&?@"'{}]+)");
  if (!has(m_withheld, value)) {
    m_withheld.push_back(value);
  }
  std::string placeholder =
      fmt::format("<withheld-{}>", std::ranges::find(m_withheld, value) - m_withheld.begin() + 1);
  remember(value, placeholder);
  // After its name, even a short value can be told from an ordinary word.
  if (!name.empty() && !is_distinct(value)) {
    for (const char separator : {' ', '='}) {
      remember(fmt::format("{}{}{}", name, separator, value),
               fmt::format("{}{}{}", name, separator, placeholder));
    }
  }
  // An engine may repeat only a part: one key of a list, a header's value, or a word of a script.
  for (const Pattern::Match& match : piece.find_all(value)) {
    if (!match.captured.starts_with('-') && !contains(match.captured, "/") &&
        !is_safe_anywhere(match.captured)) {
      remember(match.captured, placeholder);
    }
  }
  for (const SecretSpan& span : secrets_in("", value)) {
    remember(value.substr(span.begin, span.end - span.begin), placeholder);
  }
  // `{prompt}` is kept, because it marks the arm as a generator.
  return contains(value, "{prompt}") && !contains(value, "{{prompt}}") ? placeholder + "{prompt}"
                                                                       : placeholder;
}

void Withholder::remember(const std::string& value, const std::string& placeholder) {
  const auto size_of = [](const auto& entry) { return entry.first.size(); };
  const auto is_same = [&](const auto& entry) { return entry.first == value; };
  if (is_distinct(value) && std::ranges::none_of(m_replacements, is_same)) {
    m_replacements.emplace(std::ranges::upper_bound(m_replacements, value.size(), std::greater(), size_of),
                           value, placeholder);
  }
}

std::string Withholder::link(const std::string& url) {
  static const Pattern parts(R"(://\K[^/?#]+(?=@)|[?&](?:[\w.-]+=)?+\K[^&#]+|#\K.+)");
  static const Pattern harmless(
      R"(\A(?:(?:issuecomment-|discussion_r|L)\d+|\d{1,8}|\{env:\w+\}|<[\w-]+>)\z)");
  const std::vector<SecretSpan> secrets = secrets_in("", url);
  std::string result;
  std::size_t from = 0;
  for (const Pattern::Match& match : parts.find_all(url)) {
    const std::string value = url.substr(match.begin, match.end - match.begin);
    const bool is_named_secret = std::ranges::count(secrets, match.begin, &SecretSpan::begin) > 0;
    result += url.substr(from, match.begin - from);
    result += is_kept(value) || (harmless.is_in(value) && !is_named_secret) ? value : withhold(value);
    from = match.end;
  }
  return result + url.substr(from);
}

std::vector<std::string> Withholder::command(std::vector<std::string> words) {
  static const Pattern flag(R"(\A(?:--[A-Za-z][\w.-]*|-[A-Za-z]{1,5}|--?)\z)");
  static const Pattern assignment(R"(\A(--?[A-Za-z][\w.-]*|[A-Z_][A-Z0-9_]*|[a-z_]+)=(?!=*\z))");
  std::string name;
  bool has_program = false;
  for (std::string& word : words) {
    const bool is_secret = names_secret(name) && !word.starts_with("--");
    const std::string before = std::exchange(name, "");
    if (const auto own = is_secret ? std::nullopt : assignment.find(word)) {
      word = word.substr(0, own->end) + value_of(own->captured, word.substr(own->end));
    } else if (!std::exchange(has_program, true)) {
      continue;
    } else if (!is_secret && flag.is_in(word)) {
      name = word;
    } else {
      word = value_of(before, word);
    }
  }
  return words;
}

ArmSpec Withholder::arm(ArmSpec spec) {
  static const Pattern path(R"(://[^/]+/\K.+)");
  for (auto& [name, value] : spec.env) {
    value = value_of(name, value);
  }
  for (std::vector<std::string>* words : {&spec.command, &spec.stop, &spec.via, &spec.log_command}) {
    *words = command(std::move(*words));
  }
  // A gateway may take its key as a part of the path.
  if (const auto match = path.find(spec.url)) {
    std::vector<std::string> steps = split(match->captured, '/');
    for (std::string& step : steps) {
      step = has(std::array{"api", "v1", "openai"}, step) ? step : value_of("", step);
    }
    spec.url = spec.url.substr(0, match->begin) + join(steps, "/");
  }
  return spec;
}

std::string Withholder::operator()(std::string text) const {
  for (const auto& [value, placeholder] : m_replacements) {
    for (std::size_t at = text.find(value); at != std::string::npos; at = text.find(value, at + 1)) {
      if (stands_alone(text, at, at + value.size())) {
        text.replace(at, value.size(), placeholder);
        at += placeholder.size() - 1;
      }
    }
  }
  return text;
}

void relabel_setup_step(Item& item) {
  constexpr std::size_t label_bytes = 60;
  if (item.role() != Role::test && item.role() != Role::fact) {
    item.step = head(arm_text(item.command->command), label_bytes);
  }
}

} // namespace assay
