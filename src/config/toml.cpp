#include "config/toml.hpp"

#include "base/text.hpp"

#include <toml++/toml.h>

#include <sstream>

namespace assay {

namespace {

constexpr std::size_t k_max_file_bytes = std::size_t{16} << 20U;

std::string normal_key(std::string_view key) {
  return replace_all(lower(key), "-", "_");
}

std::string step_to(std::string_view key) {
  return fmt::format(".{}", key);
}

std::string step_to(std::size_t index) {
  return fmt::format("[{}]", index + 1);
}

Json convert(const toml::node& node, const std::string& path,
             std::map<std::string, std::pair<TomlValue::Position, TomlValue::Position>>& regions) {
  const auto position = [](toml::source_position at) {
    return TomlValue::Position{static_cast<int>(at.line), static_cast<int>(at.column)};
  };
  regions[path] = {position(node.source().begin), position(node.source().end)};
  if (std::ranges::count(path, '.') + std::ranges::count(path, '[') > Json::k_max_depth / 2) {
    throw toml::parse_error("it nests too deep", node.source());
  }
  if (const toml::table* table = node.as_table()) {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, value] : *table) {
      entries.emplace_back(&key, &value);
    }
    std::ranges::sort(entries, [](const auto& a, const auto& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    Json json = Json::object();
    for (const auto& [key, value] : entries) {
      json.set(key->str(), convert(*value, path + step_to(key->str()), regions));
    }
    return json;
  }
  if (const toml::array* array = node.as_array()) {
    Json json = Json::array();
    for (std::size_t i = 0; i < array->size(); ++i) {
      json.push(convert((*array)[i], path + step_to(i), regions));
    }
    return json;
  }
  return node.visit([]<typename T>(const T& value) -> Json {
    if constexpr (toml::is_string<T> || toml::is_number<T> || toml::is_boolean<T>) {
      return *value;
    } else {
      return (std::ostringstream() << value).str();
    }
  });
}

} // namespace

TomlValue TomlValue::read(const fs::path& path) {
  return parse(read_user_file(path, k_max_file_bytes), path.string());
}

TomlValue TomlValue::parse(std::string_view text, const std::string& file) {
  const auto source = std::make_shared<Source>(Source{file});
  TomlValue root;
  root.m_source = source;
  try {
    root.m_json = convert(toml::parse(text), "", source->regions);
  } catch (const toml::parse_error& error) {
    throw UsageError("{}:{}: {}", file, error.source().begin.line, error.description());
  }
  return root;
}

void TomlValue::refuse(std::string_view cause) const {
  throw UsageError("{}:{}: {}{}", m_source->file, m_line, m_path.empty() ? "" : m_path.substr(1) + ": ",
                   cause);
}

TomlValue TomlValue::child(const Json& json, const std::string& step) const {
  TomlValue value = *this;
  value.m_json = json;
  value.m_path += step;
  if (!m_source) {
    return value;
  }
  if (const auto found = m_source->regions.find(value.m_path);
      found != m_source->regions.end() && found->second.first.line > 0) {
    value.m_line = found->second.first.line;
  }
  return value;
}

std::vector<std::pair<std::string, TomlValue>> TomlValue::entries() const {
  if (*this && !m_json.is_object()) {
    refuse("expected a table");
  }
  std::vector<std::pair<std::string, TomlValue>> result;
  for (const auto& [key, value] : m_json.members()) {
    result.emplace_back(key, child(value, step_to(key)));
  }
  return result;
}

const TomlValue& TomlValue::allow(const std::vector<std::string>& keys) const {
  std::vector<std::string> seen;
  for (const auto& [key, value] : entries()) {
    if (!has(keys, normal_key(key))) {
      value.refuse("unknown key" + suggestion(key, keys));
    }
    if (has(seen, normal_key(key))) {
      value.refuse("the key is given twice, in two spellings");
    }
    seen.push_back(normal_key(key));
  }
  return *this;
}

TomlValue TomlValue::operator[](std::string_view key) const {
  for (const auto& [name, value] : entries()) {
    if (normal_key(name) == key) {
      return value;
    }
  }
  return child({}, step_to(key));
}

TomlValue TomlValue::required(std::string_view key) const {
  TomlValue value = (*this)[key];
  if (!value) {
    refuse(fmt::format("it needs \"{}\"", key));
  }
  return value;
}

std::vector<TomlValue> TomlValue::items() const {
  std::vector<TomlValue> result;
  for (const Json& item : m_json.items()) {
    result.push_back(child(item, step_to(result.size())));
  }
  return *this && !m_json.is_array() ? std::vector{*this} : result;
}

std::string TomlValue::text() const {
  if (*this && !m_json.is_string() && !m_json.number()) {
    refuse("expected text in quotes");
  }
  return m_json.number() ? m_json.dump() : m_json.text();
}

std::vector<std::string> TomlValue::texts() const {
  std::vector<std::string> result;
  std::ranges::transform(items(), std::back_inserter(result), &TomlValue::text);
  return result;
}

double TomlValue::number() const {
  const auto value = m_json.is_string() ? parse_number(m_json.text()) : m_json.number();
  if (!value) {
    refuse("expected a number");
  }
  return *value;
}

int TomlValue::count() const {
  const auto value = Json::parse(text()).value_or(Json()).count();
  if (!value) {
    refuse("expected a whole number from 0");
  }
  return *value;
}

bool TomlValue::flag() const {
  if (*this && m_json.type() != "boolean") {
    refuse("expected true or false");
  }
  return m_json.is_true();
}

} // namespace assay
