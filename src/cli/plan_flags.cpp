#include "cli/plan_flags.hpp"

#include "checks/check.hpp"
#include "util/shell.hpp"
#include "util/units.hpp"

namespace assay::cli {

namespace {

using Kind = Parameter::Kind;

std::vector<std::string> names_in(const Arguments& arguments, const std::string& flag) {
  std::vector<std::string> names;
  for (const std::string& name : split(replace_all(join(arguments.all(flag), ","), " ", ","), ',')) {
    if (!name.empty()) {
      names.push_back(lower(name));
    }
  }
  if (arguments.has(flag) && names.empty()) {
    throw UsageError("{}: it names no check", flag);
  }
  return names;
}

/// A flag whose value is for every arm, or as ARM=VALUE for one, which wins.
std::string value_for(const ArmSpec& arm, const std::vector<ArmSpec>& arms, const Arguments& arguments,
                      const std::string& flag) {
  std::string general;
  std::optional<std::string> own;
  for (const std::string& text : arguments.all(flag)) {
    const std::string prefix = text.substr(0, text.find('='));
    if (prefix == text || prefix.find_first_of(" /") != std::string::npos) {
      general = text;
    } else if (std::ranges::count(arms, lower(prefix), &ArmSpec::name) == 0) {
      std::vector<std::string> names;
      std::ranges::transform(arms, std::back_inserter(names), &ArmSpec::name);
      throw UsageError("{}: no arm is called {}{}", flag, in_quotes(prefix), suggestion(prefix, names));
    } else if (lower(prefix) == arm.name) {
      own = text.substr(prefix.size() + 1);
    }
  }
  return own.value_or(general);
}

std::int64_t parse_seed(std::string_view text) {
  const auto seed = Json::parse(text).value_or(Json()).integer();
  if (!seed || *seed < 0) {
    throw UsageError("{} is not a whole number from 0", in_quotes(text));
  }
  return *seed;
}

} // namespace

std::vector<Parameter> with_plan_flags(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {
          {Kind::values, "--model", "[ARM=]NAME", "The model to ask for, where a server has several"},
          {Kind::values, "--engine", "[ARM=]NAME",
           "llama-server, ollama, mlx-lm or openai, if not what the server seems"},
          {Kind::values, "--stop", "[ARM=]COMMAND",
           "Ends an engine that can outlive its process, such as a container"},
          {Kind::values, "--api-key-env", "[ARM=]NAME",
           "The variable that holds the API key, if not ASSAY_API_KEY"},
          {Kind::value, "--prompts", "FILE", "Your own prompts: one a line, or JSON Lines"},
          {Kind::values, "--only", "CHECKS", "Run only these ids or groups, separated by commas"},
          {Kind::values, "--skip", "CHECKS", "Leave these out"},
          {Kind::values, "--require", "CHECKS", "Give no verdict unless these are answered"},
          {Kind::value, "--known-issues", "FILE", "Failures that are filed, and so do not block"},
          {Kind::value, "--depth", "quick|standard|deep", "How much to ask (standard)"},
          {Kind::value, "--budget", "TIME", "A cap on time, such as 15m; what does not fit is skipped"},
          {Kind::value, "--start-timeout", "TIME", "How long an engine may take to load (10m)"},
          {Kind::value, "--memory", "SIZE", "What the engines may hold at once, such as 48G"},
          {Kind::flag, "--disruptive", "",
           "Also send overflow, cancel and soak traffic to a server given by URL"},
          {Kind::value, "--seed", "N", "Decides the generated prompts and the order of timing (1)"},
          {Kind::value, "--out", "DIR", "The run's folder (assay-runs/DATE-TIME)"},
          {Kind::flag, "--print-plan", "", "Print the plan that this command stands for, and run nothing"},
      });
  return own;
}

Plan plan_from_flags(std::vector<ArmSpec> arms, Item item, const Arguments& arguments) {
  for (ArmSpec& arm : arms) {
    arm.model = value_for(arm, arms, arguments, "--model");
    arm.engine = value_for(arm, arms, arguments, "--engine");
    arm.api_key_env = value_for(arm, arms, arguments, "--api-key-env");
    arm.stop = split_words(arm.launched() ? value_for(arm, arms, arguments, "--stop") : "");
  }
  item.only = names_in(arguments, "--only");
  item.skip = names_in(arguments, "--skip");
  item.require = names_in(arguments, "--require");
  if (const auto file = arguments.get("--prompts")) {
    item.prompts = read_prompts(*file);
  }
  Plan plan{.disruptive = arguments.has("--disruptive"),
            .directory = fs::current_path().string(),
            .arms = std::move(arms),
            .items = {std::move(item)}};
  read_flag(arguments, "--depth", plan.depth, parse_enum<Depth>);
  read_flag(arguments, "--budget", plan.budget, parse_duration);
  read_flag(arguments, "--start-timeout", plan.start_timeout, parse_duration);
  read_flag(arguments, "--memory", plan.memory, parse_bytes);
  read_flag(arguments, "--seed", plan.seed, parse_seed);
  if (const auto file = arguments.get("--known-issues")) {
    plan.known_issues = parse_known_issues(TomlValue::read(*file).allow({"known_issues"})["known_issues"],
                                           checks::check_names());
  }
  return plan;
}

} // namespace assay::cli
