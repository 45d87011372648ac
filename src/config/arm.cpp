#include "config/arm.hpp"

#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

#include <cctype>

namespace assay {

namespace {

bool is_assignment(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  return name.size() < word.size() && !name.empty() &&
         std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

bool is_host_and_port(std::string_view word) {
  const std::string_view authority = word.substr(0, word.find('/'));
  const std::size_t colon = authority.rfind(':');
  return colon != std::string_view::npos && colon > 0 && parse_number(authority.substr(colon + 1));
}

ArmSpec parse(std::string_view text) {
  ArmSpec arm;
  const std::string_view typed = trim(text);
  if (!contains(typed, " ") && !is_assignment(typed) && (contains(typed, "://") || is_host_and_port(typed))) {
    arm.url = server_root(typed);
    return arm;
  }
  return command_of(split_words(text));
}

} // namespace

std::string server_root(std::string_view word) {
  const std::size_t scheme_end = word.find("://");
  const bool bare = scheme_end == std::string_view::npos;
  const std::string scheme = bare ? "http" : lower(word.substr(0, scheme_end));
  std::string_view rest = word.substr(bare ? 0 : scheme_end + 3);
  if (scheme != "http" && scheme != "https") {
    throw UsageError("a URL starts with http:// or https://");
  }
  if (rest.find_first_of("@?#") != std::string_view::npos) {
    throw UsageError("a URL is stored with the run, so it takes no password or query; put the key in "
                     "ASSAY_API_KEY");
  }
  for (const std::string_view suffix : {"/", "/v1"}) {
    rest.remove_suffix(rest.ends_with(suffix) ? suffix.size() : 0);
  }
  if (rest.empty()) {
    throw UsageError("the URL names no host");
  }
  return fmt::format("{}://{}", scheme, rest);
}

ArmSpec command_of(const std::vector<std::string>& words) {
  ArmSpec arm;
  for (const std::string& word : words) {
    if (arm.command.empty() && is_assignment(word)) {
      arm.env[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    } else {
      arm.command.push_back(word);
    }
  }
  if (arm.command.empty()) {
    throw UsageError("it names no command or URL");
  }
  return arm;
}

ArmSpec parse_arm(const std::string& name, std::string_view text) {
  try {
    ArmSpec arm = parse(text);
    arm.name = name;
    return arm;
  } catch (const UsageError& error) {
    throw UsageError("arm {}: {}", name, error.what());
  }
}

std::string arm_text(const ArmSpec& arm) {
  std::string text = arm.unset.empty() ? "" : "env ";
  for (const std::string& name : arm.unset) {
    text += fmt::format("-u {} ", shell_quote(name));
  }
  for (const auto& [name, value] : arm.env) {
    text += fmt::format("{}={} ", name, shell_quote(value));
  }
  return arm.launched() ? text + join_words(arm.command) : arm.url + arm.recording;
}

} // namespace assay
