#include "config/arm.hpp"

#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "system/url.hpp"

#include <cctype>

namespace assay {

namespace {

bool is_assignment(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  return name.size() < word.size() && !name.empty() &&
         std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

/// Tells a URL without a scheme from a command. It accepts a malformed URL too, because the error for an
/// unknown command would print any password in it.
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
  const std::string typed = (contains(word, "://") ? "" : "http://") + std::string(word);
  if (!lower(typed).starts_with("http://") && !lower(typed).starts_with("https://")) {
    throw UsageError("a URL starts with http:// or https://");
  }
  if (typed.find_first_of("@?#") != std::string::npos) {
    throw UsageError("a URL is stored with the run, so it takes no password or query; put the key in "
                     "ASSAY_API_KEY");
  }
  // libcurl would skip a third slash, and take the path for the host.
  if (typed.ends_with("://") || contains(typed, ":///")) {
    throw UsageError("the URL names no host");
  }
  const auto url = http::parse_url(typed);
  if (!url) {
    throw UsageError("the URL's host or port is malformed");
  }
  std::string_view path = url->path;
  for (const std::string_view suffix : {"/", "/v1"}) {
    path.remove_suffix(path.ends_with(suffix) ? suffix.size() : 0);
  }
  return fmt::format("{}://{}{}", url->scheme, url->authority, path);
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
