#include "features/campaign/scenarios.hpp"

#include "base/pattern.hpp"
#include "base/shell.hpp"
#include "config/reading/fields.hpp"

namespace assay {
extern const std::string_view k_core_suite;
extern const std::string_view k_productivity_suite;
extern const std::string_view k_developer_suite;
extern const std::string_view k_complex_work_suite;
} // namespace assay

namespace assay::features {

const std::vector<std::string> k_tool_names{"list_files", "read_file", "write_file", "edit_file",
                                            "run_command"};

namespace {

/// These are the kinds of check. The first `k_questions_of_text` apply to a file or to the reply.
const std::vector<std::string> k_questions{"contains", "lacks",     "matches", "words", "json",   "csv",
                                           "run",      "unchanged", "absent",  "used",  "browser"};
constexpr std::ptrdiff_t k_questions_of_text = 6;

std::string path_in(const TomlValue& place, const std::string& text) {
  const fs::path path = fs::path(text).lexically_normal();
  if (path.empty() || path.is_absolute() || *path.begin() == "..") {
    place.refuse(fmt::format("{} is not a path within the workspace", in_quotes(text)));
  }
  return path.string();
}

Files read_files(const TomlValue& table) {
  Files files;
  for (const auto& [path, content] : table.entries()) {
    files[path_in(content, path)] = content.text();
  }
  return files;
}

Json read_question(const std::string& key, const TomlValue& value) {
  if (key == "words") {
    const std::vector<TomlValue> ends = value.items();
    return ends.size() == 2 ? Json::array({ends[0].count(), ends[1].count()})
                            : (value.refuse("give the least and the most, as in [140, 220]"), Json());
  }
  if (key == "json") {
    return value.entries().empty() ? (value.refuse("it expects nothing"), Json()) : value.json();
  }
  if (key == "csv" || key == "run" || key == "browser") {
    return value.text();
  }
  Json list = Json::array();
  for (const TomlValue& item : value.items()) {
    list.push(key == "matches" ? reading::pattern_in(item) : item.text());
  }
  return list.items().empty() ? (value.refuse("it expects nothing"), Json()) : list;
}

Json read_check(const TomlValue& table, const Scenario& scenario) {
  std::vector<std::string> keys = k_questions;
  keys.insert(keys.end(), {"name", "file"});
  table.allow(keys);
  Json check = Json::object();
  for (auto key = k_questions.begin(); key != k_questions.end(); ++key) {
    if (const TomlValue value = table[*key]) {
      check.set(*key, read_question(*key, value));
      if (key - k_questions.begin() >= k_questions_of_text && (*key == "browser") != bool(table["file"])) {
        value.refuse(*key == "browser" ? "it needs the page's file" : "it is not about one file");
      }
    }
  }
  if (check.members().empty()) {
    table.refuse("it asks nothing; give one of " + join(k_questions, ", "));
  }
  for (const TomlValue& tool : table["used"].items()) {
    if (!has(scenario.tools, tool.text())) {
      tool.refuse(fmt::format("the scenario has no tool {}{}", in_quotes(tool.text()),
                              suggestion(tool.text(), scenario.tools)));
    }
  }
  if (const TomlValue file = table["file"]) {
    check.set("file", path_in(file, file.text()));
  }
  const std::string subject = table["file"] ? table["file"].text() + " " : "";
  return check.set("name", table["name"] ? table["name"].text() : subject + check.members()[0].first);
}

Solution read_solution(const TomlValue& table) {
  table.allow({"files", "run", "reply"});
  return {read_files(table["files"]), table["run"].text(), table["reply"].text()};
}

/// Returns the solution with one passage replaced, wherever it occurs.
Solution spoil(Solution solution, const TomlValue& change) {
  const std::string from = change.allow({"from", "to"}).required("from").text();
  const Json before = to_json(solution);
  for (auto& [path, content] : solution.files) {
    content = from.empty() ? content : replace_all(content, from, change["to"].text());
  }
  for (std::string* text : {&solution.run, &solution.reply}) {
    *text = from.empty() ? *text : replace_all(*text, from, change["to"].text());
  }
  if (to_json(solution) == before) {
    change.refuse(fmt::format("the solution does not hold {}", in_quotes(from)));
  }
  return solution;
}

void read_task(const TomlValue& table, Scenario& scenario) {
  if (bool(table["prompt"]) == bool(table["command"])) {
    table.refuse("give one of prompt and command");
  }
  if (const TomlValue command = table["command"]) {
    scenario.command = command.json().is_array() ? command.texts() : command.parsed(split_words);
    scenario.timeout = std::chrono::hours(1);
    if (scenario.command.empty()) {
      command.refuse("it is empty");
    }
    return;
  }
  scenario.prompts = table["prompt"].texts();
  if (scenario.prompts.empty()) {
    table["prompt"].refuse("it is empty");
  }
  scenario.tools = table["tools"] ? table["tools"].texts() : k_tool_names;
  for (const TomlValue& tool : table["tools"].items()) {
    if (!has(k_tool_names, tool.text())) {
      tool.refuse(fmt::format("no tool is called {}{}", in_quotes(tool.text()),
                              suggestion(tool.text(), k_tool_names)));
    }
  }
}

Scenario read_scenario(const TomlValue& table) {
  table.allow({"name", "suites", "prompt", "tools", "needs", "files", "setup", "hidden", "checks", "turns",
               "tokens", "timeout", "command", "solution", "spoiled", "judge"});
  Scenario scenario{.name = read_name(table.required("name")),
                    .needs = table["needs"].texts(),
                    .files = read_files(table["files"]),
                    .setup = table["setup"].text(),
                    .hidden = read_files(table["hidden"])};
  std::ranges::transform(table["suites"].items(), std::back_inserter(scenario.suites), read_name);
  if (scenario.suites.empty()) {
    scenario.suites = {"own"};
  }
  read_task(table, scenario);
  scenario.turns = table["turns"] ? reading::count_in(table["turns"], 1, 1000) : scenario.turns;
  scenario.tokens = table["tokens"] ? reading::count_in(table["tokens"], 1, 10'000'000) : scenario.tokens;
  scenario.timeout = table["timeout"] ? table["timeout"].parsed(parse_duration) : scenario.timeout;
  for (const TomlValue& check : table["checks"].items()) {
    scenario.checks.push_back(read_check(check, scenario));
  }
  if (scenario.checks.empty() && scenario.command.empty()) {
    table.refuse("it has no checks");
  }
  scenario.solution = table["solution"] ? std::optional(read_solution(table["solution"])) : std::nullopt;
  for (const TomlValue& change : table["spoiled"].items()) {
    scenario.spoiled.push_back(spoil(scenario.solution.value_or(Solution()), change));
  }
  if (const TomlValue judge = table["judge"]) {
    scenario.rubric = {judge.allow({"artifact", "axes"})["artifact"].text()};
    for (const auto& [axis, meaning] : judge.required("axes").entries()) {
      scenario.rubric->axes[axis] = meaning.text();
    }
  }
  return scenario;
}

} // namespace

std::string read_name(const TomlValue& value) {
  static const Pattern fit(Pattern::whole("[a-z0-9][a-z0-9._-]{0,59}"));
  const std::string name = replace_all(lower(trim(value.text())), " ", "-");
  if (!fit.is_in(name)) {
    value.refuse(fmt::format("{} is not a name of up to 60 letters, digits, dots and dashes",
                             in_quotes(value.text())));
  }
  return name;
}

Scenarios read_scenarios(const TomlValue& list) {
  Scenarios scenarios;
  for (const TomlValue& table : list.items()) {
    const std::string name = scenarios.emplace_back(read_scenario(table)).name;
    if (std::ranges::count(scenarios, name, &Scenario::name) > 1) {
      table.refuse("an earlier scenario is also called " + in_quotes(name));
    }
  }
  return scenarios;
}

Scenarios shipped_scenarios(std::int64_t seed) {
  Scenarios all;
  for (const std::string_view text :
       {k_core_suite, k_productivity_suite, k_developer_suite, k_complex_work_suite}) {
    std::ranges::move(read_scenarios(TomlValue::parse(text, "a shipped suite")["scenarios"]),
                      std::back_inserter(all));
  }
  for (const std::string task : {"scene", "text", "invoice", "images"}) {
    all.push_back(
        {.name = "vision-" + task, .suites = {"vision"}, .turns = 1, .tokens = 700, .drawing = task});
  }
  std::ranges::move(quick_suite(seed), std::back_inserter(all));
  return all;
}

} // namespace assay::features
