#include "engines/common/flags.hpp"

#include "base/text.hpp"

namespace assay::engine {

namespace {

struct SamplingSetting {
  std::string option;
  std::vector<std::string> flags;
};

const std::vector<SamplingSetting> k_sampling_settings{{"temperature", {"--temp", "--temperature"}},
                                                       {"top_k", {"--top-k"}},
                                                       {"top_p", {"--top-p"}},
                                                       {"min_p", {"--min-p"}},
                                                       {"typical_p", {"--typical", "--typical-p"}},
                                                       {"top_n_sigma", {"--top-nsigma", "--top-n-sigma"}},
                                                       {"repeat_penalty", {"--repeat-penalty"}},
                                                       {"repeat_last_n", {"--repeat-last-n"}},
                                                       {"presence_penalty", {"--presence-penalty"}},
                                                       {"frequency_penalty", {"--frequency-penalty"}}};

/// Parses a number, and keeps an integer as an integer. It also takes forms that JSON does not, such as ".5".
Json number_in(const std::string& text) {
  const Json json = Json::parse(text).value_or(Json());
  return json.number() ? json : Json(parse_number(text));
}

} // namespace

std::optional<std::string> launch_setting(const ArmSpec& arm, const std::vector<std::string>& flags,
                                          const std::string& variable) {
  std::optional<std::string> value;
  if (arm.env.contains(variable)) {
    value = arm.env.at(variable);
  }
  for (std::size_t i = 1; i < arm.command.size(); ++i) {
    const std::string& word = arm.command[i];
    const std::size_t sign = word.find('=');
    const bool names_module =
        word == "-m" && fs::path(arm.command[i - 1]).filename().string().starts_with("python");
    if (names_module || !word.starts_with('-') || !has(flags, replace_all(word.substr(0, sign), "_", "-"))) {
      continue;
    }
    if (sign != std::string::npos) {
      value = word.substr(sign + 1);
    } else if (i + 1 < arm.command.size()) {
      value = arm.command[i + 1];
    }
  }
  return value;
}

std::optional<int> launch_count(const ArmSpec& arm, const std::vector<std::string>& flags,
                                const std::string& variable) {
  const auto count = Json::parse(launch_setting(arm, flags, variable).value_or("")).value_or(Json()).count();
  return count > 0 ? count : std::nullopt;
}

void remove_flags(ArmSpec& arm, const std::vector<std::string>& flags, bool only_numbers) {
  std::vector<std::string>& words = arm.command;
  for (auto word = words.begin(); word != words.end();) {
    const std::size_t sign = word->find('=');
    const auto end = word + (sign == std::string::npos && word + 1 != words.end() ? 2 : 1);
    const std::string value = sign == std::string::npos ? *(end - 1) : word->substr(sign + 1);
    const bool is_named = has(flags, replace_all(word->substr(0, sign), "_", "-"));
    word = is_named && (!only_numbers || parse_number(value)) ? words.erase(word, end) : word + 1;
  }
}

void remove_sampling_flags(ArmSpec& arm) {
  for (const SamplingSetting& setting : k_sampling_settings) {
    remove_flags(arm, setting.flags);
  }
}

Json launch_sampling(const ArmSpec& arm) {
  Json sampling;
  for (const SamplingSetting& setting : k_sampling_settings) {
    if (const Json value = number_in(launch_setting(arm, setting.flags).value_or("")); value.number()) {
      sampling.set(setting.option, value);
    }
  }
  return sampling;
}

Json sampling_variables(const Environment& environment, const std::string& prefix) {
  Json sampling;
  for (const SamplingSetting& setting : k_sampling_settings) {
    const auto variable = environment.find(prefix + upper(setting.option));
    if (const Json value = variable == environment.end() ? Json() : number_in(variable->second);
        value.number()) {
      sampling.set(setting.option, value);
    }
  }
  return sampling;
}

} // namespace assay::engine
