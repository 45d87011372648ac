#include "features/tune/defaults.hpp"

#include "config/toml_text.hpp"

#include <fstream>

namespace assay::features {

namespace {

constexpr std::size_t k_max_file_bytes = std::size_t{1} << 20U;

std::vector<gate::Rule> parse(std::string_view text, const std::string& file) {
  try {
    return gate::parse_rules(text, file);
  } catch (const std::invalid_argument& error) {
    throw UsageError("{}", error.what());
  }
}

Json rule_of(const Tuning& tuning, const Row& winner, const report::Result& result) {
  Json also;
  for (const Knob& knob : tuning.knobs) {
    if (winner.data["set"].has(knob.name) && !knob.also.empty()) {
      also.set(knob.name, knob.also);
    }
  }
  const bool widened = !tuning.applies_to.empty();
  return Json::object({{"hardware", widened ? tuning.applies_to : tuning.measured_on},
                       {"extrapolated", widened ? Json(true) : Json()},
                       {"measured_on", widened ? Json(tuning.measured_on) : Json()},
                       {"engine", tuning.engine},
                       {"family", winner.data["families"].items().empty() ? Json() : winner.data["families"]},
                       {"set", winner.data["set"]},
                       {"also", also},
                       {"gain", winner.data["gain"]},
                       {"run", result.folder.string()},
                       {"date", result.header.started.substr(0, result.header.started.find('T'))}});
}

} // namespace

std::vector<gate::Rule> read_defaults(const std::vector<std::string>& files) {
  std::vector<gate::Rule> rules;
  for (const std::string& file : files) {
    std::ranges::move(parse(read_user_file(file, k_max_file_bytes), file), std::back_inserter(rules));
  }
  return rules;
}

void write_rule(const Tuning& tuning, report::Result& result) {
  const auto winner = std::ranges::find(result.rows, "winner", &Row::reason);
  result.extra.set("rule", {});
  if (winner == result.rows.end() || result.verdict != report::Verdict::pass || tuning.defaults.empty()) {
    result.notes.emplace_back(tuning.defaults.empty() ? "No rule was written, as no --defaults was given."
                                                      : "No rule was written.");
    return;
  }
  const fs::path file = fs::path(result.header.plan.directory) / tuning.defaults;
  const std::string before = read_file_or_empty(file);
  const Json rule = rule_of(tuning, *winner, result);
  const std::string addition = fmt::format(
      "{}[[rules]]\n{}", before.empty() ? "" : (before.ends_with('\n') ? "\n" : "\n\n"), toml_lines(rule));
  parse(before + addition, file.string());
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::app | std::ios::binary) << addition << std::flush)) {
    throw Error("{}: cannot append to it; the rule is: {}", file.string(), toml_value(rule));
  }
  result.extra.set("rule", rule);
  result.notes.push_back(
      fmt::format("The rule is in {}{}.", tuning.defaults,
                  tuning.applies_to.empty() ? ", for this hardware only" : ", marked as extrapolated"));
}

} // namespace assay::features
