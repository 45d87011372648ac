#include "plan/secrets.hpp"

#include "util/error.hpp"
#include "util/text.hpp"

namespace assay {

namespace {

constexpr std::string_view k_opening = "{env:";

/// Shorter ones, such as "EMPTY" or "test", are also ordinary words of a model's output.
constexpr std::size_t k_shortest_redacted = 6;

/// "--hf-token" as "HF_TOKEN".
std::string as_variable(std::string_view name) {
  std::string variable = upper(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  std::ranges::replace_if(variable, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return variable;
}

bool names_secret(std::string_view name) {
  const std::string variable = "_" + as_variable(name);
  const auto ends_so = [&](std::string_view ending) { return variable.ends_with(ending); };
  return std::ranges::any_of(std::array{"_API_KEY", "_APIKEY", "_ACCESS_KEY", "_HF_TOKEN", "_HUB_TOKEN",
                                        "_HFT", "_AUTH_TOKEN", "_ACCESS_TOKEN", "_API_TOKEN", "_GH_TOKEN",
                                        "_GITHUB_TOKEN", "_SECRET", "_PASSWORD"},
                             ends_so);
}

/// Calls `visit(name, holder, offset)` for each secret, which is the end of the string `holder` from
/// `offset`.
template <typename Visit>
void for_each_secret(ArmSpec& arm, Visit visit) {
  for (auto& [name, value] : arm.env) {
    if (names_secret(name)) {
      visit(as_variable(name), value, 0);
    }
  }
  for (std::size_t i = 1; i < arm.command.size(); ++i) {
    std::string& word = arm.command[i];
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos && names_secret(word.substr(0, equals))) {
      visit(as_variable(word.substr(0, equals)), word, equals + 1);
    } else if (word.starts_with('-') && names_secret(word) && i + 1 < arm.command.size()) {
      visit(as_variable(word), arm.command[++i], 0);
    }
  }
}

} // namespace

Environment extract_secrets(ArmSpec& arm) {
  Environment secrets;
  for_each_secret(arm, [&](const std::string& name, std::string& holder, std::size_t offset) {
    const std::string value = holder.substr(offset);
    if (!value.empty() && !value.starts_with(k_opening)) {
      const std::string variable = fmt::format("ASSAY_{}_{}", as_variable(arm.name), name);
      secrets[variable] = value;
      holder = fmt::format("{}{}{}}}", holder.substr(0, offset), k_opening, variable);
    }
  });
  return secrets;
}

std::string RevealedArm::redact(std::string text) const {
  for (const std::string& secret : secrets) {
    if (secret.size() >= k_shortest_redacted) {
      text = replace_all(std::move(text), secret, std::string(secret.size(), '*'));
    }
  }
  return text;
}

RevealedArm reveal(const ArmSpec& arm, const Environment& environment) {
  RevealedArm result{.spec = arm};
  const auto secret = [&](const std::string& variable) {
    if (!environment.contains(variable)) {
      throw UsageError("arm {}: set the environment variable {}; secrets are never stored", arm.name,
                       variable);
    }
    return result.secrets.emplace_back(trim(environment.at(variable)));
  };
  const auto fill = [&](std::string& text) {
    const std::size_t start = text.find(k_opening);
    if (const std::size_t end = text.find('}', start); end != std::string::npos) {
      const std::size_t name = start + k_opening.size();
      text.replace(start, end + 1 - start, secret(text.substr(name, end - name)));
    }
  };
  std::ranges::for_each(result.spec.command, fill);
  for (auto& [name, value] : result.spec.env) {
    fill(value);
  }

  for_each_secret(result.spec, [&](const std::string& name, const std::string& holder, std::size_t offset) {
    if (name.ends_with("API_KEY")) {
      result.api_key = split(holder.substr(offset), ',').front();
    }
  });
  if (!arm.api_key_env.empty()) {
    result.api_key = secret(arm.api_key_env);
  }
  // A launched engine inherits the last two, and then demands that key.
  for (const std::string variable : {"ASSAY_API_KEY", "LLAMA_API_KEY", "VLLM_API_KEY"}) {
    if (result.api_key.empty() && environment.contains(variable) &&
        (arm.launched() || variable == "ASSAY_API_KEY")) {
      result.api_key = secret(variable);
    }
  }
  if (printable(result.api_key) != result.api_key) {
    throw UsageError("arm {}: its API key holds a line break or another control character", arm.name);
  }
  return result;
}

} // namespace assay
