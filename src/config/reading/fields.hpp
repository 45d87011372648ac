#pragma once

#include "config/toml.hpp"
#include "config/variables.hpp"

namespace assay::reading {

/// The JSON Schema of plans, which is also where the reader learns their keys.
std::string_view plan_schema();

/// The keys of one of the schema's definitions, or of the whole plan for "".
std::vector<std::string> keys_of(std::string_view definition);

/// A command's words, from text as it would be typed or from a list.
std::vector<std::string> words_in(const TomlValue& value, const Variables& variables,
                                  std::set<std::string>* used = nullptr);

/// The value with its variables filled in.
TomlValue expanded(const TomlValue& value, const Variables& variables, std::set<std::string>* used = nullptr);

/// The value's text, once it is known to be a pattern.
std::string pattern_in(const TomlValue& value);

/// A whole number from `least` to `most`.
int count_in(const TomlValue& value, int least, int most);

/// The keys of a step, over those that it inherits from its item. It notes which were read, because a key
/// that is silently ignored could be an expectation.
class Fields {
public:
  /// `step` is absent where the item is its own step. The item's keys that are read go into `inherited`.
  Fields(TomlValue step, TomlValue item, Variables variables, std::set<std::string>& inherited);

  bool is_own(std::string_view key) const;
  bool has(std::string_view key) const { return m_step[key] || m_item[key]; }

  /// As it was written.
  TomlValue raw(const std::string& key);
  TomlValue operator[](const std::string& key) { return expanded(raw(key), m_variables); }

  const Variables& variables() const { return m_variables; }
  const TomlValue& place() const { return m_step ? m_step : m_item; }

  /// Refuses a key of the step's own that was not read. `kind` is such as "a command".
  void require_all_read(std::string_view kind) const;

private:
  TomlValue m_step;
  TomlValue m_item;
  Variables m_variables;
  std::set<std::string> m_read;
  std::set<std::string>& m_inherited;
};

} // namespace assay::reading
