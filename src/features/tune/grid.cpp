#include "features/tune/grid.hpp"

#include "base/pattern.hpp"
#include "engines/process/command.hpp"
#include "engines/process/launch.hpp"
#include "engines/table.hpp"
#include "gate/rules.hpp"

namespace assay::features {

namespace {

constexpr std::size_t k_max_settings = 128;
constexpr Seconds k_help_timeout{60};

/// An entry of a help text opens with its flags, and may name a variable before the next begins.
std::vector<std::string> other_names(const std::string& name, std::string_view help) {
  static const Pattern entry(R"(^ {0,2}-[^\n]*(?:\n {3,}[^\n]*)*)");
  static const Pattern flags(R"(\A\s*((?:--?[A-Za-z][\w.-]*(?: [A-Z_]+)?,\s+)*--?[A-Za-z][\w.-]*))");
  static const Pattern flag(R"(--?[A-Za-z][\w.-]*)");
  static const Pattern variable(R"(\(env: (\w+)\))");
  for (const Pattern::Match& match : entry.find_all(help)) {
    std::vector<std::string> names;
    for (const Pattern::Match& word :
         flag.find_all(flags.find(match.captured).value_or(Pattern::Match()).captured)) {
      names.push_back(word.captured);
    }
    if (const auto found = variable.find(match.captured)) {
      names.push_back(found->captured);
    }
    if (std::erase(names, name) > 0) {
      return names;
    }
  }
  return {};
}

/// Takes the knob out of the arm, and returns the value that it had. A flag overrides a variable.
std::optional<std::string> remove_knob(const Knob& knob, ArmSpec& arm) {
  std::vector<std::string> names = knob.also;
  names.push_back(knob.name);
  const Environment environment = engine::environment_of(arm);
  std::optional<std::string> value;
  for (const std::string& name : names) {
    if (!name.starts_with('-') && environment.contains(name)) {
      value = environment.at(name);
      arm.env.erase(name);
      arm.unset.push_back(name);
    }
  }
  const bool is_switch = knob.values == std::vector<std::string>{""};
  for (auto word = arm.command.begin() + 1; word != arm.command.end();) {
    const std::size_t equals = word->find('=');
    if (!word->starts_with('-') || !has(names, word->substr(0, equals))) {
      ++word;
      continue;
    }
    const bool takes_next = equals == std::string::npos && !is_switch && word + 1 != arm.command.end();
    value = takes_next ? word[1] : (equals == std::string::npos ? "" : word->substr(equals + 1));
    word = arm.command.erase(word, word + (takes_next ? 2 : 1));
  }
  return value;
}

} // namespace

Knob parse_knob(std::string_view text, const ArmSpec& arm, std::string_view help) {
  static const Pattern form(R"(\A\s*([A-Za-z_]\w*|--?[A-Za-z][\w.-]*)\s*=)");
  const auto match = form.find(text);
  if (!match) {
    throw UsageError("--knob: {} is not NAME=V1,V2, for a variable or a flag", in_quotes(text));
  }
  Knob knob{.name = match->captured, .also = other_names(match->captured, help)};
  for (const std::string& value : split(text.substr(match->end), ',')) {
    if (!has(knob.values, trim(value))) {
      knob.values.emplace_back(trim(value));
    }
  }
  if (knob.values.size() > 1) {
    std::erase(knob.values, "");
  }
  // A smaller number asks less of memory and of the scheduler.
  if (std::ranges::all_of(knob.values,
                          [](const std::string& value) { return parse_number(value).has_value(); })) {
    std::ranges::sort(knob.values, {}, parse_number);
  }
  ArmSpec copy = arm;
  knob.start = remove_knob(knob, copy);
  if (std::erase(knob.values, knob.start); knob.values.empty()) {
    throw UsageError("--knob: the arm already has the only value that is given for {}", knob.name);
  }
  return knob;
}

std::string help_of(const ArmSpec& arm) {
  const auto [engine, word] = gate::engine_in(arm.command);
  if (!engine::has_flag_help(engine)) {
    return {};
  }
  ArmSpec command = arm;
  command.command.resize(word + 1);
  command.command.emplace_back("--help");
  return engine::run_command({.command = command, .timeout = k_help_timeout}).text;
}

std::vector<Levels> grid_of(const std::vector<Knob>& knobs) {
  std::vector<Levels> grid(1);
  for (const Knob& knob : knobs) {
    if (grid.size() * (knob.values.size() + 1) > k_max_settings) {
      throw UsageError("--knob: the knobs have more than the limit of {} combinations", k_max_settings);
    }
    std::vector<Levels> wider;
    for (const Levels& levels : grid) {
      for (int level = 0; level <= std::ssize(knob.values); ++level) {
        wider.emplace_back(levels).push_back(level);
      }
    }
    grid = wider;
  }
  return grid;
}

ArmSpec with_settings(ArmSpec arm, const std::vector<Knob>& knobs,
                      const std::vector<std::pair<std::string, std::string>>& settings) {
  std::ranges::for_each(knobs, [&](const Knob& knob) { remove_knob(knob, arm); });
  for (const auto& [name, value] : settings) {
    if (name.starts_with('-')) {
      arm.command.insert(arm.command.end(), {name, value});
      arm.command.resize(arm.command.size() - (value.empty() ? 1 : 0));
    } else {
      arm.env[name] = value;
      std::erase(arm.unset, name);
    }
  }
  return arm;
}

} // namespace assay::features
