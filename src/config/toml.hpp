#pragma once

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/json.hpp"

#include <map>

namespace assay {

/// A TOML value with its place in the file. Every method throws UsageError with the file and the line.
/// Looking up a key ignores letter case, and treats `-` as `_`.
class TomlValue {
public:
  /// Both count from 1. Columns count characters, not bytes.
  struct Position {
    int line = 0;
    int column = 0;
  };

  static TomlValue read(const fs::path& path);
  static TomlValue parse(std::string_view text, const std::string& file);

  int line() const { return m_line; }
  /// Returns the start of the value and the position just past its end. The value must be in the file.
  std::pair<Position, Position> region() const { return m_source->regions.at(m_path); }

  /// True if the file has this value.
  explicit operator bool() const { return !m_json.is_null(); }
  const Json& json() const { return m_json; }

  /// Returns `json` as a value with this one's place, for error messages.
  TomlValue holding(const Json& json) const { return child(json, ""); }

  /// Throws if the table has a key that is not in `keys`, and suggests the nearest one.
  const TomlValue& allow(const std::vector<std::string>& keys) const;

  TomlValue operator[](std::string_view key) const;
  TomlValue required(std::string_view key) const;

  /// Returns a table's entries, in file order and with their keys as written.
  std::vector<std::pair<std::string, TomlValue>> entries() const;

  /// Returns a list's items. A single value counts as a list of one.
  std::vector<TomlValue> items() const;

  /// Converts a number to text, and returns an empty string if the value is absent.
  std::string text() const;
  std::vector<std::string> texts() const;
  double number() const;
  int count() const;
  bool flag() const;

  /// Returns `parse(text())`, and adds this value's place to any UsageError.
  template <typename Parse>
  auto parsed(Parse parse) const {
    const std::string given = text();
    return placed([&] { return parse(given); });
  }

  /// Returns `action()`, and adds this value's place to any UsageError.
  template <typename Action>
  auto placed(Action action) const {
    try {
      return action();
    } catch (const UsageError& error) {
      refuse(error.what());
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const;

private:
  struct Source {
    std::string file;
    std::map<std::string, std::pair<Position, Position>> regions; ///< Keyed by each value's path.
  };

  TomlValue child(const Json& json, const std::string& step) const;

  std::shared_ptr<const Source> m_source;
  Json m_json;
  std::string m_path;
  int m_line = 1;
};

} // namespace assay
