#include "config/secrets.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/engine_data.hpp"
#include "config/masker.hpp"
#include "config/secret_search.hpp"

#include <ranges>

namespace assay {

namespace {

constexpr std::string_view k_opening = "{env:";

std::array<std::vector<std::string>*, 4> commands_of(ArmSpec& arm) {
  return {&arm.command, &arm.stop, &arm.via, &arm.log_command};
}

/// Calls `visit(holder, span)` for each secret. Each string is visited from its end, so `visit` may replace
/// the span.
template <typename Visit>
void for_each_secret(ArmSpec& arm, Visit visit) {
  const auto visit_all = [&](std::string& holder, const std::vector<SecretSpan>& spans) {
    for (const SecretSpan& span : std::views::reverse(spans)) {
      visit(holder, span);
    }
  };
  for (auto& [name, value] : arm.env) {
    visit_all(value, secrets_in(name, value));
  }
  for (std::vector<std::string>* words : commands_of(arm)) {
    const auto spans = secrets_in(*words);
    for (std::size_t i = 0; i < spans.size(); ++i) {
      visit_all((*words)[i], spans[i]);
    }
  }
}

std::string secret_text(const std::string& holder, const SecretSpan& span) {
  return holder.substr(span.begin, span.end - span.begin);
}

} // namespace

Environment extract_secrets(ArmSpec& arm) {
  Environment secrets;
  for_each_secret(arm, [&](std::string& holder, const SecretSpan& span) {
    const std::string value = secret_text(holder, span);
    std::string variable = fmt::format("ASSAY_{}_{}", as_variable(arm.name), span.name);
    for (int number = 2; secrets.emplace(variable, value).first->second != value; ++number) {
      variable = fmt::format("ASSAY_{}_{}_{}", as_variable(arm.name), number, span.name);
    }
    holder.replace(span.begin, value.size(), fmt::format("{}{}}}", k_opening, variable));
  });
  return secrets;
}

std::string RevealedArm::redact(std::string text) const {
  return masked(std::move(text), printed_forms(secrets));
}

RevealedArm reveal(const ArmSpec& arm, const Environment& environment) {
  RevealedArm result{.spec = arm, .secrets = inherited_secrets(environment)};
  const auto secret = [&](const std::string& variable) {
    if (!environment.contains(variable)) {
      throw UsageError("arm {}: set the environment variable {}; secrets are never stored", arm.name,
                       variable);
    }
    return result.secrets.emplace_back(trim(environment.at(variable)));
  };
  const auto fill = [&](std::string& text) {
    for (std::size_t start = text.find(k_opening); text.find('}', start) != std::string::npos;) {
      const std::size_t name = start + k_opening.size();
      const std::size_t end = text.find('}', start);
      const std::string value = secret(text.substr(name, end - name));
      text.replace(start, end + 1 - start, value);
      start = text.find(k_opening, start + value.size());
    }
  };
  for (std::vector<std::string>* words : commands_of(result.spec)) {
    std::ranges::for_each(*words, fill);
  }
  for (auto& [name, value] : result.spec.env) {
    fill(value);
  }

  for_each_secret(result.spec, [&](const std::string& holder, const SecretSpan& span) {
    result.secrets.push_back(secret_text(holder, span));
  });
  // A key in a stop command or a prefix is another service's.
  ArmSpec launch{.command = result.spec.command, .env = result.spec.env};
  for_each_secret(launch, [&](const std::string& holder, const SecretSpan& span) {
    if (span.name.ends_with("API_KEY")) {
      result.api_key = split(secret_text(holder, span), ',').front();
    }
  });
  if (!arm.api_key_env.empty()) {
    result.api_key = secret(arm.api_key_env);
  }
  std::vector<std::string> variables{"ASSAY_API_KEY"};
  // A launched engine inherits its own key variable, and then demands that key.
  if (arm.launched()) {
    std::ranges::copy(engine_data().key_variables, std::back_inserter(variables));
  }
  for (const std::string& variable : variables) {
    if (result.api_key.empty() && environment.contains(variable)) {
      result.api_key = secret(variable);
    }
  }
  if (printable(result.api_key) != result.api_key) {
    throw UsageError("arm {}: its API key holds a line break or another control character", arm.name);
  }
  return result;
}

} // namespace assay
