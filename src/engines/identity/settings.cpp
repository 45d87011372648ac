#include "engines/identity/settings.hpp"

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "engines/table.hpp"

namespace assay::engine {

namespace {

using Settings = std::map<std::string, std::string>;

/// The values of these settings are safe to show. Each entry has a name and then its other spellings. A
/// spelling is a flag without its dashes, or a variable without its engine's `setting_prefix`.
constexpr std::array k_known{"attention_backend",
                             "batch b batch_size",
                             "cache_ram cram",
                             "cache_type kv_cache_type kv_cache_dtype",
                             "cache_type_k ctk",
                             "cache_type_v ctv",
                             "context c ctx_size context_length max_model_len",
                             "device dev",
                             "dtype",
                             "flash_attention fa flash_attn",
                             "gpu_layers ngl n_gpu_layers",
                             "kv_unified kvu",
                             "llm_library",
                             "load_mode",
                             "main_gpu mg",
                             "micro_batch ub ubatch ubatch_size",
                             "n_cpu_moe ncmoe",
                             "n_predict n predict",
                             "numa",
                             "override_tensor ot",
                             "pooling",
                             "quantization",
                             "reasoning_format think",
                             "reasoning_parser",
                             "rope_scaling rope_scaling_type",
                             "samplers",
                             "slots np parallel n_parallel num_parallel",
                             "spec_type",
                             "split_mode sm",
                             "temperature temp",
                             "tensor_split ts",
                             "threads t",
                             "threads_batch tb",
                             "tool_call_parser"};

bool names_a_secret(const std::string& spelling) {
  static const Pattern secret("(?i)key|secret|password|auth|bearer|header|credential|token$|^hft$");
  return secret.is_in(spelling);
}

/// Returns whether the setting says where the server listens, how it logs, or which files it loads. Those
/// have their own pins.
bool is_incidental(const std::string& spelling) {
  static const Pattern word(
      "(^|_)(host|port|listen|log|logging|debug|ui|webui|ssl|timeout|endpoint|dir|url)(_|$)");
  static const Pattern whole(Pattern::whole(
      "(no_)?(m|model|models|model_path|hf|hf_repo|hf_file|mm|mmproj|chat_template|chat_template_file|"
      "image_m(in|ax)_tokens|a|alias|tags|served_model_name|v|lv|verbose|verbosity|metrics|props|slots|to|"
      "offline|path|static_path|slot_save_path|media_path|api_prefix|origins|remotes|keep_alive|cloud|editor|"
      "nohistory|noprune)"));
  return word.is_in(spelling) || whole.is_in(spelling);
}

void add(const std::string& spelling, const std::string& value, Settings& settings) {
  static const Pattern name(Pattern::whole(R"(\w{1,60})"));
  static const Pattern plain(
      Pattern::whole(R"((?i)on|off|auto|true|false|-?(\d{1,8}|\d{0,8}\.\d{1,8})(e-?\d)?)"));
  if (!name.is_in(spelling) || names_a_secret(spelling) || is_incidental(spelling)) {
    return;
  }
  const auto known = std::ranges::find_if(
      k_known, [&](const char* spellings) { return has(split(spellings, ' '), spelling); });
  const bool is_known = known != k_known.end();
  // Names in a profile match in any letter case, and `-C` is not `-c`.
  const std::string own = lower(spelling) + (lower(spelling) == spelling ? "" : "_upper");
  std::string& entry = settings[is_known ? split(*known, ' ')[0] : own];
  // A file is known by its name, since its folder differs from machine to machine.
  const std::string shown = is_known || plain.is_in(value)
                                ? printable(value)
                                : "#" + sha256(fs::path(value).filename().string()).substr(0, 4);
  entry += entry.empty() ? shown : " " + shown;
}

/// Returns a pattern that matches an engine's variable, and captures the spelling of its setting.
std::string variable_pattern() {
  std::string dropped;
  for (const EngineKind* kind : engine_kinds()) {
    dropped += kind->setting_prefix.empty() ? "" : kind->setting_prefix + "|";
  }
  return fmt::format("^(?:{}(?={}))(.+)", dropped, join(engine_variable_prefixes(), "|"));
}

Settings of_variables(const Environment& environment) {
  static const Pattern engine(variable_pattern());
  Settings settings;
  for (const auto& [name, value] : environment) {
    if (const auto match = engine.find(name); match && !value.empty()) {
      add(lower(match->captured), value, settings);
    }
  }
  return settings;
}

Settings of_flags(const std::vector<std::string>& words) {
  const auto is_flag = [](const std::string& word) { return word.starts_with('-') && !parse_number(word); };
  Settings settings;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (!is_flag(words[i])) {
      continue;
    }
    const std::size_t sign = words[i].find('=');
    std::string spelling = replace_all(words[i].substr(0, sign), "-", "_");
    spelling.erase(0, spelling.find_first_not_of('_'));
    if (sign != std::string::npos) {
      add(spelling, words[i].substr(sign + 1), settings);
    } else if (i + 1 < words.size() && !is_flag(words[i + 1])) {
      add(spelling, words[++i], settings);
    } else if (names_a_secret(spelling)) {
      ++i; // A secret may open with a dash, and must not be taken for a flag's name.
    } else {
      add(spelling, "on", settings);
    }
  }
  return settings;
}

} // namespace

Json launch_settings(const std::vector<std::string>& arguments, const Environment& environment) {
  Settings settings = of_flags(arguments);
  settings.merge(of_variables(environment));
  Json object = Json::object();
  for (const auto& [name, value] : settings) {
    object.set(name, value);
  }
  return object;
}

Reading read_settings(const Location& location, const Facts& facts) {
  Reading reading{.value = Json::object(), .source = "the engine"};
  if (!location.machine) {
    reading.absent = location.absent;
  } else if (location.engine().arguments.empty()) {
    reading.absent = "its flags and variables cannot be read";
  } else {
    reading.value = launch_settings(location.engine().arguments, location.engine().environment);
    reading.source = "the engine, and its flags and variables";
  }
  if (facts.context) {
    reading.value.set("context", std::to_string(*facts.context));
  }
  if (facts.slots && kind_of(facts).reports_slots) {
    reading.value.set("slots", std::to_string(*facts.slots));
  }
  return reading;
}

} // namespace assay::engine
