#include "gate/hardware.hpp"

#include "gate/nvml.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>

namespace assay::gate {

namespace {

using Words = std::vector<std::string>;

Words words_of(std::string_view text) {
  Words words;
  std::istringstream stream{std::string(text)};
  for (std::string word; stream >> word;) {
    std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
    words.push_back(word);
  }
  return words;
}

std::optional<int> whole_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Returns 4 for "m4".
std::optional<int> generation_named(std::string_view word) {
  return word.starts_with('m') ? whole_number(word.substr(1)) : std::nullopt;
}

/// Returns nothing if the words are not about Apple's chips.
std::optional<bool> is_apple_chip(const Hardware& hardware, Words words) {
  std::erase(words, "apple");
  const auto own = hardware.apple_generation();
  if (words.empty() || words == Words{"silicon"}) {
    return own.has_value();
  }
  const auto named = generation_named(words[0]);
  const Words rest(words.begin() + 1, words.end());
  if (!named) {
    return std::nullopt;
  }
  if (rest.empty()) {
    return own == named;
  }
  if (rest == Words{"or", "newer"} || rest == Words{"or", "later"}) {
    return own >= named;
  }
  if (rest == Words{"or", "older"} || rest == Words{"or", "earlier"}) {
    return own && own <= named;
  }
  if (rest.size() == 2 && rest[0] == "to" && generation_named(rest[1]) >= named) {
    return own >= named && own <= generation_named(rest[1]);
  }
  if (rest == Words{"pro"} || rest == Words{"max"} || rest == Words{"ultra"}) {
    return own == named && std::ranges::count(words_of(hardware.cpu), rest[0]) > 0;
  }
  return std::nullopt;
}

} // namespace

std::string plain(std::string_view text) {
  std::string result;
  for (const std::string& word : words_of(text)) {
    result += result.empty() ? word : " " + word;
  }
  return result;
}

std::optional<int> Hardware::apple_generation() const {
  const Words words = words_of(cpu);
  return words.size() > 1 && words[0] == "apple" ? generation_named(words[1]) : std::nullopt;
}

std::string Hardware::accelerator() const {
  if (!gpus.empty()) {
    return plain(gpus[0]).starts_with("nvidia") ? "cuda" : "rocm";
  }
  return os == "macos" && apple_generation() ? "metal" : "cpu";
}

Hardware detect_hardware() {
  utsname system{};
  uname(&system);
  Hardware hardware{.os = plain(system.sysname) == "darwin" ? "macos" : plain(system.sysname),
                    .architecture = plain(system.machine) == "aarch64" ? "arm64" : system.machine,
                    .cpu = cpu_name(),
                    .cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN))};
  const Nvml nvml;
  for (Nvml::Device device : nvml.devices()) {
    hardware.gpus.push_back(nvml.name(device));
  }
  std::ranges::copy(amd_gpu_names(), std::back_inserter(hardware.gpus));
  return hardware;
}

bool is_hardware(const Hardware& hardware, std::string_view term) {
  const std::string text = plain(term);
  const Words words = words_of(term);
  if (text == "linux" || text == "macos") {
    return hardware.os == text;
  }
  if (text == "x86_64" || text == "arm64") {
    return hardware.architecture == text;
  }
  if (text == "metal" || text == "cuda" || text == "rocm") {
    return hardware.accelerator() == text;
  }
  if (text == "no discrete gpu") {
    return hardware.gpus.empty();
  }
  if (text.starts_with("cpu ")) {
    return plain(hardware.cpu) == text.substr(4);
  }
  if (text.starts_with("gpu ")) {
    return std::ranges::count(hardware.gpus, text.substr(4), plain) > 0;
  }
  if (words.size() == 2 && words[1] == "cores" && whole_number(words[0])) {
    return hardware.cores == whole_number(words[0]);
  }
  if (const auto verdict = words.empty() ? std::nullopt : is_apple_chip(hardware, words)) {
    return *verdict;
  }
  throw std::invalid_argument(
      "\"" + std::string(term) +
      "\" names no hardware; write such as \"Apple M5 or newer\", \"Apple M1 to M4\", \"Apple M1 Ultra\", "
      "\"linux\", \"cuda\", \"gpu NAME\", \"cpu NAME\" or \"8 cores\"");
}

bool is_hardware(const Hardware& hardware, const std::vector<std::string>& terms) {
  // Every term is evaluated, so that a mistake in a later term is reported on every machine.
  return std::ranges::count_if(terms, [&](const std::string& term) {
           return is_hardware(hardware, std::string_view(term));
         }) == std::ssize(terms);
}

std::vector<std::string> terms_of(const Hardware& hardware) {
  std::vector<std::string> terms{hardware.os, "cpu " + hardware.cpu,
                                 std::to_string(hardware.cores) + " cores"};
  for (const std::string& gpu : hardware.gpus) {
    if (std::ranges::count(terms, "gpu " + gpu) == 0) {
      terms.push_back("gpu " + gpu);
    }
  }
  if (hardware.gpus.empty()) {
    terms.emplace_back("no discrete gpu");
  }
  return terms;
}

} // namespace assay::gate
