#pragma once

#include "base/pattern.hpp"
#include "config/withholder.hpp"
#include "store/run_data.hpp"

namespace assay::publication {

/// Takes what points to a machine or a person, and what is secret, out of text. docs/publishing.md lists the
/// rules.
class Redactor {
public:
  /// Learns the names from the run and from `here`, the environment of whoever publishes. `extra` is removed
  /// too, and the names in `kept` are not.
  Redactor(const RunData& run, const Environment& here, const std::vector<std::string>& extra,
           std::vector<std::string> kept);

  /// Returns the plan with only those values of its commands, variables and links that are known to be safe.
  /// The others are removed from all other text too.
  Plan with_safe_values(Plan plan);

  std::string operator()(std::string text);

  /// Redacts every string and key.
  Json json(const Json& value);

  template <typename Record>
  Record record(const Record& value) {
    return from_json<Record>(json(to_json(value)));
  }

  struct Leftover {
    std::size_t offset = 0;
    std::string kind;
    std::string name; ///< It is set only for a name, which is no secret.
  };

  /// Finds the first thing in a finished file that should have been removed.
  std::optional<Leftover> leftover_in(std::string_view content, bool is_page) const;

private:
  struct Rule {
    std::string kind;
    Pattern pattern;
    std::string placeholder; ///< It is empty for a temporary path.
    std::string name;
  };

  void learn(const RunData& run);
  void learn_values(const RunData& run);
  void learn(const Environment& environment);
  void learn_name(const char* kind, const std::string& name);
  void add(std::string kind, const std::string& expression, std::string placeholder, std::string name = {});
  std::string stand_in_for(const std::string& temporary_path);

  Withholder m_withholder;
  std::vector<std::string> m_kept;
  std::vector<std::string> m_secrets;
  std::vector<std::string> m_homes;
  std::vector<std::string> m_temporary{"/private/var/folders", "/var/folders", "/private/tmp", "/var/tmp",
                                       "/tmp"};
  std::vector<std::pair<std::string, std::string>> m_names; ///< Each has its placeholder.
  std::vector<std::string> m_hosts;
  std::vector<std::string> m_expressions;
  std::vector<Rule> m_rules;
  std::optional<Pattern> m_any;
  std::map<std::string, std::size_t> m_folders;
};

} // namespace assay::publication
