#include "config/bench.hpp"

namespace assay {

std::string Cell::label() const {
  const std::string load = rate ? fmt::format(", {:g} a second", *rate)
                                : (concurrency > 1 ? fmt::format(", {} at once", concurrency) : "");
  if (is_logged) {
    return "your requests" + (rate == 0 ? ", at their own times" : load);
  }
  return prompt == 0 ? ""
                     : fmt::format("{} tokens{}{}", prompt,
                                   depth > 0 ? fmt::format(" at depth {}", depth) : "", load);
}

std::vector<std::pair<std::string, std::string>> Tuning::settings(const Levels& levels) const {
  std::vector<std::pair<std::string, std::string>> result;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    if (levels.at(i) > 0 || knobs[i].start) {
      result.emplace_back(knobs[i].name, levels[i] > 0 ? knobs[i].values.at(levels[i] - 1) : *knobs[i].start);
    }
  }
  return result;
}

std::string Tuning::label(const Levels& levels) const {
  std::vector<std::string> parts;
  for (const auto& [name, value] : settings(levels)) {
    parts.emplace_back(trim(fmt::format("{}{}{}", name, name.starts_with('-') ? " " : "=", value)));
  }
  return parts.empty() ? "the default" : join(parts, " ");
}

void validate_load(const Bench& bench) {
  constexpr std::size_t max_cells = 256;
  constexpr int max_tokens = 1 << 20;
  constexpr double max_prompt_tokens = 2e8;
  const auto require = [](const auto& values, double least, double most, const char* what) {
    for (const auto value : values) {
      if (!(value >= least && value <= most)) {
        throw UsageError("{} must be from {} to {}, and not {}", what, least, most, value);
      }
    }
  };
  require(bench.prompts, 8, max_tokens, "a prompt's length");
  require(bench.depths, 0, max_tokens, "a depth");
  require(bench.concurrencies, 1, 4096, "a concurrency");
  require(bench.rates, 0.001, 10'000, "a rate");
  require(std::array{bench.tokens.value_or(2)}, 2, max_tokens, "a reply's length");
  require(std::array{bench.requests.value_or(1)}, 1, 100'000, "the number of requests");
  const auto size = [](const auto& values) { return std::max<std::size_t>(1, values.size()); };
  if (size(bench.prompts) * size(bench.depths) *
          std::max<std::size_t>(1, bench.concurrencies.size() + bench.rates.size()) >
      max_cells) {
    throw UsageError("the load has more than the limit of {} shapes", max_cells);
  }
  const auto most = [](const auto& values) {
    return values.empty() ? 0.0 : static_cast<double>(std::ranges::max(values));
  };
  const double requests =
      bench.requests ? *bench.requests : std::max(2 * most(bench.concurrencies), 5 * most(bench.rates));
  if (requests * (most(bench.prompts) + most(bench.depths)) > max_prompt_tokens) {
    throw UsageError("the prompts of one shape of load are past the limit of 200 million tokens");
  }
}

} // namespace assay
