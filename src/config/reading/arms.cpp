#include "config/reading/arms.hpp"

namespace assay::reading {

namespace {

constexpr std::size_t k_max_extends_depth = 16;

using Used = std::set<std::string>;

void apply_command(const TomlValue& definition, const Variables& variables, ArmSpec& arm, Used& used) {
  const std::vector<std::string> ways{"command", "benchmark", "url"};
  if (std::ranges::count_if(ways, [&](const std::string& key) { return bool(definition[key]); }) > 1) {
    definition.refuse("give only one of command, benchmark and url");
  }
  if (const TomlValue url = definition["url"]) {
    arm.url = expanded(url, variables, &used).parsed(server_root);
    arm.command.clear();
    arm.benchmark.reset();
  }
  for (const bool benchmark : {false, true}) {
    if (const TomlValue text = definition[benchmark ? "benchmark" : "command"]) {
      const std::vector<std::string> words = words_in(text, variables, &used);
      ArmSpec command = text.placed([&] { return command_of(words); });
      command.env.merge(arm.env);
      arm.command = command.command;
      arm.env = command.env;
      arm.url.clear();
      arm.benchmark = benchmark ? std::optional(true) : std::nullopt;
    }
  }
}

void add_flags(const TomlValue& flags, const Variables& variables, ArmSpec& arm, Used& used) {
  if (flags && arm.command.empty()) {
    flags.refuse("flags need an arm with a command");
  }
  std::ranges::move(words_in(flags, variables, &used), std::back_inserter(arm.command));
}

void apply(const TomlValue& definition, const Variables& variables, ArmSpec& arm, Used& used) {
  apply_command(definition, variables, arm, used);
  add_flags(definition["flags"], variables, arm, used);
  apply_environment(definition["env"], definition["unset"], variables, arm, &used);
  for (const auto& [key, target] :
       {std::pair("stop", &arm.stop), {"via", &arm.via}, {"log_command", &arm.log_command}}) {
    *target = definition[key] ? words_in(definition[key], variables, &used) : *target;
  }
  for (const auto& [key, target] : {std::pair("engine", &arm.engine),
                                    {"model", &arm.model},
                                    {"api_key_env", &arm.api_key_env},
                                    {"directory", &arm.directory},
                                    {"container", &arm.container},
                                    {"recording", &arm.recording},
                                    {"log_file", &arm.log_file}}) {
    *target = definition[key] ? expanded(definition[key], variables, &used).text() : *target;
  }
  if (const TomlValue use = definition["mirror"]) {
    arm.mirror = use.parsed(parse_enum<MirrorUse>);
  }
  arm.output = definition["output"] ? pattern_in(definition["output"]) : arm.output;
  for (const auto& [name, pattern] : definition["figures"].entries()) {
    arm.figures[name] = pattern_in(pattern);
  }
}

} // namespace

void apply_environment(const TomlValue& env, const TomlValue& unset, const Variables& variables, ArmSpec& arm,
                       std::set<std::string>* used) {
  for (const std::string& name : unset.texts()) {
    arm.env.erase(name);
    arm.unset.push_back(name);
  }
  for (const auto& [name, value] : env.entries()) {
    arm.env[name] = expanded(value, variables, used).text();
    std::erase(arm.unset, name);
  }
}

ArmTable::ArmTable(TomlValue table, std::map<std::string, std::string> models)
    : m_table(std::move(table)), m_models(std::move(models)) {
  std::vector<std::string> names;
  for (const auto& [name, definition] : m_table.entries()) {
    definition.allow(keys_of("arm"));
    if (name.empty() || name.ends_with(".null") || name.ends_with(".mirror") || has(names, lower(name))) {
      definition.refuse("an arm needs a name of its own, which does not end in .null or .mirror");
    }
    names.push_back(lower(name));
    extends_chain(definition.holding(name));
  }
  for (const auto& [name, model] : m_models) {
    if (!has(names, name)) {
      throw UsageError("--model: no arm is called {}{}", in_quotes(name), suggestion(name, names));
    }
  }
}

std::pair<std::string, std::vector<TomlValue>> ArmTable::extends_chain(const TomlValue& reference) const {
  const auto entries = m_table.entries();
  std::vector<std::string> names;
  std::ranges::transform(entries, std::back_inserter(names), [](const auto& entry) { return entry.first; });
  std::string own_name;
  std::vector<TomlValue> chain;
  for (TomlValue link = reference; link; link = chain.front()["extends"]) {
    const auto found = std::ranges::find(names, lower(trim(link.text())), lower);
    if (found == names.end()) {
      link.refuse("no arm is called " + in_quotes(link.text()) +
                  (names.empty() ? "; define it as [arms.NAME]" : suggestion(link.text(), names)));
    }
    if (chain.size() == k_max_extends_depth) {
      link.refuse("the arm extends itself");
    }
    own_name = chain.empty() ? *found : own_name;
    chain.insert(chain.begin(), entries.at(found - names.begin()).second);
  }
  return {own_name, chain};
}

std::string ArmTable::resolve(const TomlValue& reference, Fields& step,
                              const std::vector<std::string>& varying, std::vector<ArmSpec>& arms) const {
  Variables variables = step.variables();
  const auto [name, chain] = extends_chain(reference);
  ArmSpec arm;
  Used used;
  for (const TomlValue& definition : chain) {
    for (const auto& [variable, value] : definition["variables"].entries()) {
      variables.bind(variable, expanded(value, step.variables(), &used).text());
    }
  }
  for (const TomlValue& definition : chain) {
    apply(definition, variables, arm, used);
  }
  if (arm.command.empty() && arm.launched()) {
    chain.back().refuse("it needs a command, a benchmark or a url, or to extend an arm that has one");
  }
  add_flags(step.raw("flags"), variables, arm, used);
  apply_environment(step.raw("env"), step.raw("unset"), variables, arm, &used);
  if (!arm.launched() && !(arm.env.empty() && arm.unset.empty())) {
    reference.refuse("a server given by URL is already running, so its variables cannot be set");
  }
  const std::string directory = expanded(step.raw("directory"), variables, &used).text();
  arm.directory = arm.directory.empty() ? directory : arm.directory;
  if (m_models.contains(lower(name))) {
    arm.model = m_models.at(lower(name));
  } else if (variables.has("model") && !used.contains("model") && arm.model.empty() && arm.is_server()) {
    arm.model = variables.expand("{model}", &used);
  }

  std::vector<std::string> values;
  for (const std::string& variable : varying) {
    if (used.contains(variable)) {
      values.push_back(variables.expand("{" + variable + "}"));
    }
  }
  const std::string stem = values.empty() ? name : fmt::format("{}[{}]", name, join(values, ", "));
  for (int n = 1;; ++n) {
    arm.name = n == 1 ? stem : fmt::format("{} #{}", stem, n);
    const auto taken = std::ranges::find(arms, arm.name, &ArmSpec::name);
    if (taken == arms.end()) {
      return arms.emplace_back(arm).name;
    }
    if (to_json(*taken) == to_json(arm)) {
      return arm.name;
    }
  }
}

} // namespace assay::reading
