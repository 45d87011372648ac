#pragma once

// Verbs describe their arguments as data, so that only the parser's file includes CLI11.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace assay::cli {

struct Parameter {
  enum class Kind { positional, optional, positionals, rest, flag, maybe_value, value, values };

  Kind kind;
  std::string name;        ///< Such as "BASE" or "--depth".
  std::string placeholder; ///< Stands for the value in the help text.
  std::string help;
};

using Kind = Parameter::Kind;

/// The values on the command line, by parameter name.
class Arguments {
public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> values) : m_values(std::move(values)) {}

  bool has(const std::string& name) const { return m_values.contains(name); }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? m_values.at(name) : std::vector<std::string>();
  }
  std::optional<std::string> get(const std::string& name) const {
    return has(name) ? std::optional(m_values.at(name).back()) : std::nullopt;
  }

private:
  std::map<std::string, std::vector<std::string>> m_values;
};

struct Verb {
  std::string name;
  std::string help;
  std::string examples;
  std::vector<Parameter> parameters; ///< Every verb also takes `--json`.

  /// Returns the exit code.
  int (*run)(const Arguments&);
};

Verb compare_verb();
Verb check_verb();
Verb fuzz_verb();
Verb mirror_verb();
Verb capture_verb();
Verb record_verb();
Verb run_verb();
Verb preflight_verb();
Verb profile_measure_verb();
Verb profile_diff_verb();
Verb profile_lint_verb();
Verb bench_verb();
Verb tune_verb();
Verb exec_verb();
Verb import_verb();
Verb campaign_verb();
Verb judge_verb();
Verb annotate_verb();
Verb replay_verb();
Verb score_verb();
Verb host_verb();
Verb report_verb();
Verb resume_verb();
Verb bisect_verb();
Verb merge_verb();
Verb derive_verb();
Verb publish_verb();
Verb verify_verb();
Verb selftest_verb();
Verb completions_verb();
Verb checks_verb();

std::vector<Verb> all_verbs();

/// Parses the command line, runs its verb and reports any error. Returns the exit code.
int dispatch(const std::vector<std::string>& words);

} // namespace assay::cli
