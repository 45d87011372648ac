#include "features/campaign/grading.hpp"

#include "base/csv.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "base/shell.hpp"
#include "checks/vision/scoring.hpp"
#include "engines/process/sandbox.hpp"

#include <cmath>

namespace assay::features {

namespace {

/// Says what is wrong, in words that the model may be shown. It is absent if nothing is wrong.
using Fault = std::optional<std::string>;
using Words = std::vector<std::string>;

constexpr Seconds k_browser_patience{60};
constexpr const char* k_find_browser = "command -v chromium || command -v chromium-browser";

/// A shell exits with this status when it cannot find a program.
constexpr int k_not_found = 127;

/// Returns what the script prints in an empty sandbox, if it succeeds.
const Fault& asked_once(const std::string& script) {
  static std::map<std::string, Fault> known;
  if (!known.contains(script)) {
    const engine::SandboxResult run =
        engine::run_sandboxed(script, TemporaryFolder().path(), k_browser_patience);
    known[script] = run.status == 0 ? Fault(trim(run.output)) : std::nullopt;
  }
  return known.at(script);
}

/// A program may be found and yet not start, such as a stub whose tools are missing. No single flag suits
/// every program, so several are tried.
bool starts(const std::string& program) {
  return asked_once(fmt::format("{0} --version || {0} -version || {0} version || {0} --help || {0}",
                                join_words({program})))
      .has_value();
}

bool same_number(double a, double b) {
  return std::abs(a - b) <= 1e-6 * std::max(1.0, std::abs(b));
}

/// Numbers are equal by value, and an object may have more keys than are expected.
bool is_as_expected(const Json& seen, const Json& expected) {
  if (expected.number()) {
    return seen.number() && same_number(*seen.number(), *expected.number());
  }
  if (expected.is_array()) {
    return seen.is_array() && std::ranges::equal(seen.items(), expected.items(), is_as_expected);
  }
  if (expected.is_object()) {
    return std::ranges::all_of(
        expected.members(), [&](const Json::Member& m) { return is_as_expected(seen[m.first], m.second); });
  }
  return seen == expected;
}

Fault json_fault(const Json& document, const Json& expected) {
  if (document.is_null()) {
    return "it is not JSON";
  }
  for (const auto& [path, value] : expected.members()) {
    Json seen = document;
    for (const std::string& step : path == "." ? Words() : split(path, '.')) {
      const auto index = Json::parse(step).value_or(Json()).count();
      seen = seen.is_array() && index ? seen.at(*index) : seen[step];
    }
    if (!is_as_expected(seen, value)) {
      return fmt::format("{} is {}", path == "." ? "it" : path,
                         seen.is_null() ? "missing" : "wrong: " + std::string(head(seen.dump(), 120)));
    }
  }
  return std::nullopt;
}

/// The expected table's columns must hold its rows, in its order.
Fault csv_fault(const std::string& text, const std::string& expected_text) {
  const TemporaryFolder folder;
  const Words columns = split(split(trim(expected_text), '\n').at(0), ',');
  write_file(folder.path() / "expected", expected_text);
  write_file(folder.path() / "line", text);
  const Csv expected(folder.path() / "expected", columns);
  try {
    const Csv seen(folder.path() / "line", columns);
    if (seen.rows().size() != expected.rows().size()) {
      return fmt::format("it has {}, which is not the right number", count_of(seen.rows().size(), "row"));
    }
    for (std::size_t i = 0; i < seen.rows().size(); ++i) {
      for (const std::string& column : columns) {
        const std::string cell = seen.text(seen.rows()[i], column);
        const std::string wanted = expected.text(expected.rows()[i], column);
        if (cell != wanted && !(parse_number(cell) && parse_number(wanted) &&
                                same_number(*parse_number(cell), *parse_number(wanted)))) {
          return fmt::format("{} is wrong in row {}: {}", column, i + 1, in_quotes(cell));
        }
      }
    }
  } catch (const UsageError& error) {
    return replace_all(error.what(), folder.path().string() + "/", "");
  }
  return std::nullopt;
}

template <typename Holds>
Fault first_not(const Json& list, std::string_view words, Holds holds) {
  for (const Json& item : list.items()) {
    if (!holds(item.text())) {
      return fmt::format("{} {}", words, in_quotes(item.text()));
    }
  }
  return std::nullopt;
}

class Grader {
public:
  Grader(const Scenario& scenario, const Workspace& workspace, const std::string& reply)
      : m_scenario(scenario), m_workspace(workspace), m_reply(reply) {}

  Fault fault_of(const Json& check) const {
    const auto text = check.has("file") ? m_workspace.read(check["file"].text()) : m_reply;
    if (!text) {
      return "there is no such file";
    }
    for (const auto& [key, value] : check.members()) {
      if (Fault fault = fault_in(key, value, *text, check["file"].text())) {
        return fault;
      }
    }
    return std::nullopt;
  }

private:
  Fault fault_in(const std::string& key, const Json& value, const std::string& text,
                 const std::string& file) const {
    const auto occurs = [&](const std::string& part) { return contains(lower(text), lower(part)); };
    if (key == "contains" || key == "lacks") {
      return first_not(value, key == "lacks" ? "it contains" : "it lacks",
                       [&](const std::string& p) { return occurs(p) == (key == "contains"); });
    }
    if (key == "matches") {
      return first_not(value, "it does not match",
                       [&](const std::string& pattern) { return Pattern(pattern).is_in(text); });
    }
    if (key == "words") {
      const auto count = std::ssize(Pattern(R"(\S+)").find_all(text));
      return count >= value.at(0).count() && count <= value.at(1).count()
                 ? Fault()
                 : "it has " + count_of(count, "word");
    }
    if (key == "json") {
      return json_fault(file.empty() ? checks::json_in(text) : Json::parse(text).value_or(Json()), value);
    }
    if (key == "unchanged") {
      return first_not(value, "it changed",
                       [&](const std::string& path) { return m_workspace.is_unchanged(path); });
    }
    if (key == "absent") {
      return first_not(value, "it made", [&](const std::string& path) { return !m_workspace.exists(path); });
    }
    if (key == "used") {
      return first_not(value, "it never used",
                       [&](const std::string& tool) { return m_workspace.has_used(tool); });
    }
    if (key == "csv") {
      return csv_fault(text, value.text());
    }
    if (key == "run") {
      return run_fault(value.text());
    }
    return key == "browser" ? browser_fault(file, text, value.text()) : std::nullopt;
  }

  engine::SandboxResult run_in_a_copy(const std::string& script, const Files& files, Seconds timeout) const {
    const TemporaryFolder folder;
    m_workspace.copy_to(folder.path() / "copy", files);
    return engine::run_sandboxed(script, folder.path() / "copy", timeout);
  }

  Fault run_fault(const std::string& script) const {
    const engine::SandboxResult run = run_in_a_copy(script, m_scenario.hidden, m_scenario.timeout);
    // A program that is named by its path is one that the model had to write, so its absence is the model's
    // failure.
    if (const std::string program = split(trim(script), ' ').at(0);
        run.status == k_not_found && !contains(program, "/") &&
        !asked_once("command -v " + join_words({program}))) {
      throw GraderError("the sandbox has no program {}", in_quotes(program));
    }
    if (run.status == 0) {
      return std::nullopt;
    }
    return run.status ? fmt::format("exit code {}: {}", *run.status, last_lines_of(run.output, 6))
                      : run.stopped;
  }

  /// The script runs once the page has loaded, and reports its verdict under a key that the page cannot
  /// predict.
  Fault browser_fault(const std::string& file, const std::string& page, const std::string& script) const {
    const std::string key = sha256(page + script).substr(0, 16);
    Files files = m_scenario.hidden;
    files[file] = page + fmt::format(R"(
<script>addEventListener("load", async () => {{
  const $ = s => document.querySelector(s), all = s => [...document.querySelectorAll(s)];
  const expect = (holds, what) => {{ if (!holds) throw new Error("expected " + what); }};
  let verdict = "ok";
  window.alert = window.confirm = () => true;
  try {{ {} }} catch (error) {{ verdict = String(error); }}
  document.write("{}" + "=" + verdict + "\n");
}});</script>)",
                                     script, key);
    const std::string command = fmt::format(
        "{} --headless --no-sandbox --disable-gpu --virtual-time-budget=5000 --dump-dom {} 2>/dev/null | "
        "grep -F -e {}= -e '<html' | tail -n 3",
        join_words({*asked_once(k_find_browser)}), R"("file://$PWD/")" + join_words({file}), key);
    const engine::SandboxResult run = run_in_a_copy(command, files, k_browser_patience);
    if (const auto verdict = Pattern(key + "=(.*)").find(run.output)) {
      return verdict->captured == "ok" ? Fault() : verdict->captured;
    }
    if (run.status && run.output.empty()) {
      throw GraderError("the browser showed no page");
    }
    return "the page never finished loading";
  }

  const Scenario& m_scenario;
  const Workspace& m_workspace;
  const std::string& m_reply;
};

} // namespace

std::optional<std::string> reason_to_skip(const Scenario& scenario) {
  if (scenario.needs_sandbox() && engine::why_no_sandbox()) {
    return engine::why_no_sandbox();
  }
  for (const std::string& program : scenario.needs) {
    if (!asked_once("command -v " + join_words({program}))) {
      return fmt::format("it needs {} among the system's programs", printable(program));
    }
    if (!starts(program)) {
      return fmt::format("it needs {}, which does not run in the sandbox", printable(program));
    }
  }
  if (scenario.has_check("browser") && !(asked_once(k_find_browser) && starts(*asked_once(k_find_browser)))) {
    return "it needs Chromium";
  }
  return std::nullopt;
}

std::vector<Mark> grade(const Scenario& scenario, const Workspace& workspace, const std::string& reply) {
  const Grader grader(scenario, workspace, reply);
  std::vector<Mark> marks;
  for (const Json& check : scenario.checks) {
    try {
      const Fault fault = grader.fault_of(check);
      marks.push_back({check["name"].text(), fault ? 0.0 : 1.0, !fault, fault.value_or("")});
    } catch (const std::runtime_error& error) {
      throw GraderError("check {}: {}", in_quotes(check["name"].text()), error.what());
    }
  }
  return marks;
}

bool all_passed(const std::vector<Mark>& marks) {
  return !marks.empty() && std::ranges::all_of(marks, &Mark::passed);
}

} // namespace assay::features
