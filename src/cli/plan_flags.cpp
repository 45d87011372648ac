#include "cli/plan_flags.hpp"

#include "base/shell.hpp"
#include "base/units.hpp"
#include "checks/check.hpp"
#include "features/fuzz/corpus.hpp"
#include "protocol/facts.hpp"

namespace assay::cli {

namespace {

/// Substitutes the model for `{model}` in the command. Without that placeholder, requests name the model.
ArmSpec with_model(ArmSpec arm, const std::string& model) {
  arm.model = model.empty() ? arm.model : model;
  if (arm.model.empty() || !contains(join(arm.command, " "), "{model}")) {
    return arm;
  }
  for (std::string& word : arm.command) {
    word = replace_all(word, "{model}", arm.model);
  }
  arm.model.clear();
  return arm;
}

/// Returns a flag's value for one arm. ARM=VALUE overrides a bare value, which applies to every arm. Several
/// models are handled later, by `for_each_model`.
std::string value_for(const ArmSpec& arm, const std::vector<ArmSpec>& arms, const Arguments& arguments,
                      const std::string& flag) {
  std::string general;
  std::optional<std::string> own;
  const auto refuse_both = [&](const std::string& first, const std::string& second) {
    if (!first.empty() && first != second) {
      throw UsageError("{}: arm {} is given two values; name each arm's as ARM=VALUE, once", flag, arm.name);
    }
  };
  for (const std::string& text : arguments.all(flag)) {
    const std::string prefix = arm_prefix(text).value_or("");
    if (prefix.empty()) {
      refuse_both(flag == "--model" ? "" : general, text);
      general = text;
    } else if (std::ranges::count(arms, prefix, &ArmSpec::name) == 0) {
      std::vector<std::string> names;
      std::ranges::transform(arms, std::back_inserter(names), &ArmSpec::name);
      throw UsageError("{}: no arm is called {}{}", flag, in_quotes(prefix), suggestion(prefix, names));
    } else if (prefix == arm.name) {
      refuse_both(own.value_or(""), text.substr(prefix.size() + 1));
      own = text.substr(prefix.size() + 1);
    }
  }
  return own.value_or(general);
}

} // namespace

std::optional<std::string> arm_prefix(const std::string& text) {
  const std::string prefix = text.substr(0, text.find('='));
  return prefix == text || prefix.find_first_of(" /") != std::string::npos ? std::nullopt
                                                                           : std::optional(lower(prefix));
}

bool is_count(const std::string& text) {
  return text.find_first_not_of("0123456789,.-_ ") == std::string::npos;
}

std::vector<std::string> check_names_in(const Arguments& arguments, const std::string& flag) {
  std::vector<std::string> names = split_selectors(arguments.all(flag));
  if (arguments.has(flag) && names.empty()) {
    throw UsageError("{}: it names no check", flag);
  }
  return names;
}

std::vector<Parameter> with_run_flags(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {
          {Kind::values, "--only", "CHECKS", "Run only these ids or groups, separated by commas"},
          {Kind::values, "--skip", "CHECKS", "Leave these out"},
          {Kind::values, "--require", "CHECKS", "Give no verdict unless these are answered"},
          {Kind::value, "--known-issues", "FILE", "Failures that are filed, and so do not block"},
          {Kind::value, "--corpus", "DIR", "Send its episodes first, and add those that find a bug"},
          {Kind::value, "--depth", "quick|standard|deep", "How much to ask (standard)"},
          {Kind::value, "--budget", "TIME", "A cap on time, such as 15m; it thins every group of checks"},
          {Kind::flag, "--fail-fast", "", "Stop at the first failure that blocks"},
          {Kind::value, "--start-timeout", "TIME", "How long an engine may take to load (10m)"},
          {Kind::value, "--memory", "SIZE", "What the engines may hold at once, such as 48G"},
          {Kind::value, "--wait-idle", "TIME", "How long to wait for other work to end before timing (20s)"},
          {Kind::value, "--reference-budget", "TIME", "How long the reference may take for one arm (5m)"},
          {Kind::value, "--device", "auto|cpu|cuda", "Where the reference computes (auto)"},
          {Kind::flag, "--disruptive", "",
           "Also send malformed, extreme and cancelled requests to a server given by URL"},
          {Kind::value, "--seed", "N", "Decides the generated prompts and the order of timing (1)"},
          {Kind::value, "--out", "DIR", "The run's folder (assay-runs/DATE-TIME)"},
          {Kind::flag, "--markdown", "", "Print the result as report.md"},
      });
  return own;
}

Parameter requests_flag() {
  return {Kind::value, "--requests", "FILE",
          "Your own requests: JSON Lines, a batch file, HAR, or from `capture`"};
}

std::vector<Parameter> with_plan_flags(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {
          {Kind::values, "--model", "[ARM=]NAME", "The model to ask for, where a server has several"},
          {Kind::values, "--engine", "[ARM=]NAME",
           "The dialect to speak, such as llama-server, ollama, vllm or openai, if not the one detected"},
          {Kind::values, "--stop", "[ARM=]COMMAND",
           "Ends an engine that can outlive its process, such as a container"},
          {Kind::values, "--api-key-env", "[ARM=]NAME",
           "The variable that holds the API key, if not ASSAY_API_KEY"},
          {Kind::values, "--via", "[ARM=]PREFIX",
           "Runs a command on a remote server's host, such as 'ssh studio'"},
          {Kind::values, "--container", "[ARM=]NAME",
           "The server's container, if its port does not show that"},
          {Kind::values, "--log", "[ARM=]FILE", "The log of a server given by URL"},
          {Kind::values, "--log-command", "[ARM=]COMMAND", "Prints that log"},
          {Kind::values, "--mirror", "[ARM=]none|twin|only",
           "What the mirror does (twin, or only if no model is named)"},
          {Kind::value, "--prompts", "FILE", "Your own prompts: one a line, or JSON Lines"},
          {Kind::flag, "--print-plan", "", "Print the plan that this command stands for, and run nothing"},
      });
  return with_run_flags(std::move(own));
}

Parameter reference_flag() {
  return {Kind::value, "--reference", "ARM", "An arm that you trust, in place of assay's own reference"};
}

Plan plan_from_flags(std::vector<ArmSpec> arms, Item item, const Arguments& arguments) {
  if (const auto trusted = arguments.get("--reference")) {
    item.reference = arms.emplace_back(parse_arm("reference", *trusted)).name;
  }
  for (ArmSpec& arm : arms) {
    arm.model = value_for(arm, arms, arguments, "--model");
    arm.engine = value_for(arm, arms, arguments, "--engine");
    arm.api_key_env = value_for(arm, arms, arguments, "--api-key-env");
    arm.via = split_words(value_for(arm, arms, arguments, "--via"));
    if (const std::string use = value_for(arm, arms, arguments, "--mirror"); !use.empty() && arm.launched()) {
      arm.mirror = parse_enum<MirrorUse>(use);
    }
    arm.container = value_for(arm, arms, arguments, "--container");
    arm.log_file = value_for(arm, arms, arguments, "--log");
    arm.log_command = split_words(value_for(arm, arms, arguments, "--log-command"));
    arm.stop = split_words(arm.launched() ? value_for(arm, arms, arguments, "--stop") : "");
  }
  item.only = check_names_in(arguments, "--only");
  item.skip = check_names_in(arguments, "--skip");
  item.require = check_names_in(arguments, "--require");
  for (const std::string& file : arguments.all("--requests")) {
    // A benchmark also takes a number of requests.
    if (!item.bench || !is_count(file)) {
      item.traffic = read_traffic(file);
    }
  }
  if (const auto file = arguments.get("--prompts");
      file && !item.traffic && !item.preflight && holds_more_than_prompts(*file)) {
    item.traffic = read_traffic(*file);
  } else if (file) {
    item.prompts = read_prompts(*file);
  }
  Plan plan{.directory = fs::current_path().string(), .arms = std::move(arms), .items = {std::move(item)}};
  apply_run_flags(arguments, plan);
  return plan;
}

void apply_run_flags(const Arguments& arguments, Plan& plan) {
  plan.disruptive = plan.disruptive || arguments.has("--disruptive");
  plan.fail_fast = plan.fail_fast || arguments.has("--fail-fast");
  read_flag(arguments, "--depth", plan.depth, parse_enum<Depth>);
  read_flag(arguments, "--budget", plan.budget, parse_duration);
  read_flag(arguments, "--start-timeout", plan.start_timeout, parse_duration);
  read_flag(arguments, "--memory", plan.memory, parse_bytes);
  read_flag(arguments, "--wait-idle", plan.idle_wait, parse_wait);
  read_flag(arguments, "--reference-budget", plan.reference_budget, parse_duration);
  read_flag(arguments, "--device", plan.device, parse_enum<reference::Device>);
  read_flag(arguments, "--seed", plan.seed, parse_seed);
  if (const auto folder = arguments.get("--corpus")) {
    const std::vector<Json> episodes = features::read_corpus(*folder);
    for (Item& item : plan.items) {
      item.fuzzing = {item.fuzzing && item.fuzzing->until_budget,
                      fs::proximate(*folder, plan.directory).string(), episodes};
    }
  }
  if (const auto file = arguments.get("--known-issues")) {
    std::ranges::move(parse_known_issues(TomlValue::read(*file).allow({"known_issues"})["known_issues"],
                                         checks::check_names()),
                      std::back_inserter(plan.known_issues));
  }
}

GivenModels models_in(const Arguments& arguments) {
  std::vector<std::string> models;
  std::ranges::copy_if(arguments.all("--model"), std::back_inserter(models),
                       [&](const std::string& text) { return !arm_prefix(text) && !has(models, text); });
  const std::size_t subjects = models.size();
  if (arguments.has("--control-model") && models.empty()) {
    throw UsageError("--control-model goes with --model");
  }
  std::ranges::copy_if(arguments.all("--control-model"), std::back_inserter(models),
                       [&](const std::string& text) { return !has(models, text); });
  return {models, subjects};
}

void require_one_model(const Arguments& arguments, std::string_view what) {
  if (const std::vector<std::string> models = models_in(arguments).names; models.size() > 1) {
    throw UsageError("--model: {} takes one model, and was given {}", what, printable(join(models, ", ")));
  }
}

Plan for_each_model(Plan plan, const Arguments& arguments) {
  const auto [models, subjects] = models_in(arguments);
  if (models.size() > 1 && std::ranges::any_of(arguments.all("--model"), [](const std::string& text) {
        return arm_prefix(text).has_value();
      })) {
    throw UsageError("--model: with several models, each is for every arm, so none can be named as ARM=NAME");
  }
  const std::vector<ArmSpec> arms = std::exchange(plan.arms, {});
  const Item item = std::exchange(plan.items, {}).at(0);
  for (const std::string& model : models.size() > 1 ? models : std::vector<std::string>(1)) {
    const auto renamed = [&](const std::string& name) {
      return model.empty() || name.empty() ? name : fmt::format("{}[{}]", name, model);
    };
    for (ArmSpec arm : arms) {
      arm.name = renamed(arm.name);
      plan.arms.push_back(with_model(std::move(arm), model));
    }
    Item& step = plan.items.emplace_back(item);
    step.step = model.empty() ? "" : model_label({.model = model});
    step.arm = renamed(item.arm);
    step.base = renamed(item.base);
    step.control = renamed(item.control);
    step.reference = renamed(item.reference);
    if (step.bench) {
      std::ranges::transform(item.bench->others, step.bench->others.begin(), renamed);
      step.bench->is_control = !model.empty() && plan.items.size() > subjects;
    }
  }
  return plan;
}

std::vector<int> counts_in(const Arguments& arguments, const std::string& flag, int least, int most) {
  std::vector<int> counts;
  for (const std::string& text : split_selectors(arguments.all(flag))) {
    const auto count = Json::parse(text).value_or(Json()).count();
    if (!count || *count < least || *count > most) {
      throw UsageError("{}: {} is not a whole number from {} to {}", flag, in_quotes(text), least, most);
    }
    counts.push_back(*count);
  }
  return counts;
}

std::vector<std::pair<std::string, std::string>> pairs_in(const Arguments& arguments,
                                                          const std::string& flag) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& text : arguments.all(flag)) {
    if (!contains(text, "=")) {
      throw UsageError("{}: {} is not NAME=VALUE", flag, in_quotes(text));
    }
    pairs.emplace_back(trim(text.substr(0, text.find('='))), text.substr(text.find('=') + 1));
  }
  return pairs;
}

} // namespace assay::cli
