#pragma once

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/json.hpp"

#include <map>

namespace assay {

/// A value in a TOML file that knows where it stands. Every method throws UsageError with the file and the
/// line. Keys are read in lower case, with `-` as `_`, wherever the reader names them.
class TomlValue {
public:
  /// Each counts from 1, and a column counts characters.
  struct Position {
    int line = 0;
    int column = 0;
  };

  static TomlValue read(const fs::path& path);
  static TomlValue parse(std::string_view text, const std::string& file);

  int line() const { return m_line; }
  /// Where a value that the file gives begins, and where what follows it does.
  std::pair<Position, Position> region() const { return m_source->regions.at(m_path); }

  /// Whether the file gives this value.
  explicit operator bool() const { return !m_json.is_null(); }
  const Json& json() const { return m_json; }

  /// Another value, at this one's place.
  TomlValue holding(const Json& json) const { return child(json, ""); }

  /// Refuses a table that has any other key, and names the nearest.
  const TomlValue& allow(const std::vector<std::string>& keys) const;

  TomlValue operator[](std::string_view key) const;
  TomlValue required(std::string_view key) const;

  /// A table's entries, in the file's order and with their keys as written.
  std::vector<std::pair<std::string, TomlValue>> entries() const;

  /// A list's items. A single value counts as a list of one.
  std::vector<TomlValue> items() const;

  /// A number is taken as its text. Empty if absent.
  std::string text() const;
  std::vector<std::string> texts() const;
  double number() const;
  int count() const;
  bool flag() const;

  /// `parse(text())`, with the place added to its UsageError.
  template <typename Parse>
  auto parsed(Parse parse) const {
    const std::string given = text();
    return placed([&] { return parse(given); });
  }

  /// `action()`, with the place added to its UsageError.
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
    std::map<std::string, std::pair<Position, Position>> regions; ///< By path.
  };

  TomlValue child(const Json& json, const std::string& step) const;

  std::shared_ptr<const Source> m_source;
  Json m_json;
  std::string m_path;
  int m_line = 1;
};

} // namespace assay
