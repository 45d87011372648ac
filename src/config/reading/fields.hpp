#pragma once

#include "config/toml.hpp"
#include "config/variables.hpp"

namespace assay::reading {

/// Returns the JSON Schema of plans. The reader also takes the allowed keys from it.
std::string_view plan_schema();

/// Returns the keys of one of the schema's definitions, or of the whole plan if `definition` is empty.
std::vector<std::string> keys_of(std::string_view definition);

/// Returns a command's expanded words. The value may be a command line or a list.
std::vector<std::string> words_in(const TomlValue& value, const Variables& variables,
                                  std::set<std::string>* used = nullptr);

/// Returns the value with its variables expanded.
TomlValue expanded(const TomlValue& value, const Variables& variables, std::set<std::string>* used = nullptr);

/// Returns the value's text. Throws UsageError unless it is a valid pattern that is not empty.
std::string pattern_in(const TomlValue& value);

/// Returns a whole number from `least` to `most`. Throws UsageError.
int count_in(const TomlValue& value, int least, int most);

/// Looks up a step's keys, falling back to those of its item. It tracks which were read, because a silently
/// ignored key could be an expectation that is never checked.
class Fields {
public:
  /// `step` is absent if the item is its own single step. Each key that is read is added to `inherited`.
  Fields(TomlValue step, TomlValue item, Variables variables, std::set<std::string>& inherited);

  bool is_own(std::string_view key) const;
  bool has(std::string_view key) const { return m_step[key] || m_item[key]; }

  /// Returns the value without expanding its variables.
  TomlValue raw(const std::string& key);
  TomlValue operator[](const std::string& key) { return expanded(raw(key), m_variables); }

  const Variables& variables() const { return m_variables; }
  const TomlValue& place() const { return m_step ? m_step : m_item; }

  /// Throws UsageError if one of the step's own keys was not read. `kind` is text such as "a command".
  void require_all_read(std::string_view kind) const;

private:
  TomlValue m_step;
  TomlValue m_item;
  Variables m_variables;
  std::set<std::string> m_read;
  std::set<std::string>& m_inherited;
};

} // namespace assay::reading
