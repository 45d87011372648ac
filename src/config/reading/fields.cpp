#include "config/reading/fields.hpp"

#include "base/pattern.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace assay {
extern const std::string_view k_plan_schema;
}

namespace assay::reading {

namespace {

Json expand_json(const Json& json, const Variables& variables, std::set<std::string>* used) {
  if (json.is_string()) {
    return variables.expand(json.text(), used);
  }
  Json result = json.is_array() ? Json::array() : (json.is_object() ? Json::object() : json);
  for (const Json& item : json.items()) {
    result.push(expand_json(item, variables, used));
  }
  for (const auto& [key, item] : json.members()) {
    result.set(key, expand_json(item, variables, used));
  }
  return result;
}

} // namespace

std::string_view plan_schema() {
  return k_plan_schema;
}

std::vector<std::string> keys_of(std::string_view definition) {
  static const Json schema = *Json::parse(k_plan_schema);
  const Json table = definition.empty() ? schema : schema["definitions"][definition];
  std::vector<std::string> keys;
  for (const Json& part : table["allOf"].items()) {
    const std::string reference = part["$ref"].text();
    std::ranges::move(keys_of(reference.substr(reference.rfind('/') + 1)), std::back_inserter(keys));
  }
  for (const auto& [key, property] : table["properties"].members()) {
    keys.push_back(key);
  }
  return keys;
}

std::vector<std::string> words_in(const TomlValue& value, const Variables& variables,
                                  std::set<std::string>* used) {
  const std::vector<std::string> words = value.json().is_array() ? value.texts() : value.parsed(split_words);
  return value.placed([&] { return variables.expand(words, used); });
}

TomlValue expanded(const TomlValue& value, const Variables& variables, std::set<std::string>* used) {
  return value.holding(value.placed([&] { return expand_json(value.json(), variables, used); }));
}

std::string pattern_in(const TomlValue& value) {
  value.parsed([](const std::string& text) { return Pattern(text); });
  if (value && value.text().empty()) {
    value.refuse("an empty pattern matches anything");
  }
  return value.text();
}

int count_in(const TomlValue& value, int least, int most) {
  const int count = value.count();
  if (count < least || count > most) {
    value.refuse(fmt::format("expected a whole number from {} to {}", least, most));
  }
  return count;
}

Fields::Fields(TomlValue step, TomlValue item, Variables variables, std::set<std::string>& inherited)
    : m_step(std::move(step)), m_item(std::move(item)), m_variables(std::move(variables)),
      m_inherited(inherited) {}

bool Fields::is_own(std::string_view key) const {
  return static_cast<bool>(place()[key]);
}

TomlValue Fields::raw(const std::string& key) {
  m_read.insert(key);
  m_inherited.insert(key);
  return m_step[key] ? m_step[key] : m_item[key];
}

void Fields::require_all_read(std::string_view kind) const {
  for (const std::string& key : keys_of("step_keys")) {
    if (is_own(key) && !m_read.contains(key)) {
      place()[key].refuse(fmt::format("it has no meaning for {}", kind));
    }
  }
}

} // namespace assay::reading
