#include "cli/load_flags.hpp"

#include "base/pattern.hpp"

namespace assay::cli {

std::vector<Parameter> with_load_flags(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {
          {Kind::values, "--prompt-tokens", "N,...",
           "Lengths of the fresh prompt, about (512; 128 at quick depth)"},
          {Kind::values, "--context-depth", "N,...", "Tokens before it that the cache already holds (0)"},
          {Kind::values, "--concurrency", "N,...", "Streams at once, each sending as its last reply ends"},
          {Kind::value, "--tokens", "N", "The length of each reply (128; 32 at quick depth)"},
          {Kind::values, "--requests", "N|FILE",
           "How many for each arm, shape and round; or for `bench` a log of your own"},
          {Kind::value, "--rounds", "N", "The most rounds"},
          {Kind::flag, "--chat", "", "Send chats, and not raw prompts"},
          {Kind::value, "--margin", "PERCENT", "The loss of speed that is tolerated (5%)"},
          {Kind::values, "--control-model", "NAME", "A model that should not be affected"},
          {Kind::flag, "--benchmark", "",
           "The arms are commands that print their speed, whatever they are called"},
          {Kind::values, "--figure", "NAME=PATTERN",
           "Captures decode, prefill or another figure from such a command"},
      });
  return with_plan_flags(std::move(own));
}

ArmSpec timed_arm(const std::string& name, const std::string& text, const Arguments& arguments) {
  ArmSpec arm = parse_arm(name, text);
  if (!arm.launched()) {
    return arm;
  }
  if (arguments.has("--benchmark") || arguments.has("--figure") ||
      contains(fs::path(arm.command[0]).filename().string(), "bench")) {
    arm.benchmark = true;
  }
  if (arm.is_generator()) {
    throw UsageError("arm {}: a generator is not timed; give it a prompt, and pass --benchmark", name);
  }
  for (const auto& [figure, pattern] : pairs_in(arguments, "--figure")) {
    const Pattern valid(pattern);
    arm.figures[lower(figure)] = pattern;
  }
  return arm;
}

Item timing_step(const Arguments& arguments) {
  constexpr int most = std::numeric_limits<int>::max();
  const auto count = [&](const char* flag, int least, int greatest) {
    const std::vector<int> counts = counts_in(arguments, flag, least, greatest);
    if (counts.size() > 1) {
      throw UsageError("{}: give one number, with no separator in it", flag);
    }
    return counts.empty() ? std::nullopt : std::optional(counts[0]);
  };
  std::vector<std::string> numbers = arguments.all("--requests");
  std::erase_if(numbers, std::not_fn(is_count));
  const std::vector<int> requests = counts_in(Arguments({{"--requests", numbers}}), "--requests", 0, most);
  if (requests.size() > 1) {
    throw UsageError("--requests: give one number, with no separator in it");
  }
  Item item{.rounds = count("--rounds", 1, 1000),
            .asking = {.chat = arguments.has("--chat") ? std::optional(true) : std::nullopt},
            .bench = Bench{.prompts = counts_in(arguments, "--prompt-tokens", 0, most),
                           .depths = counts_in(arguments, "--context-depth", 0, most),
                           .concurrencies = counts_in(arguments, "--concurrency", 0, most),
                           .tokens = count("--tokens", 0, most),
                           .requests = requests.empty() ? std::nullopt : std::optional(requests[0])}};
  for (const std::string& text : split_selectors(arguments.all("--rate"))) {
    const auto rate = parse_number(text);
    if (!rate) {
      throw UsageError("--rate: {} is not a number of requests a second", in_quotes(text));
    }
    item.bench->rates.push_back(*rate);
  }
  validate_load(*item.bench);
  read_flag(arguments, "--margin", item.margin, parse_margin);
  return item;
}

} // namespace assay::cli
