#pragma once

#include "base/file.hpp"
#include "base/json.hpp"

namespace assay::features {

/// Changes values in a TOML file that people also edit, and leaves every other byte of it alone.
class TomlEditor {
public:
  using Path = std::vector<std::string>;

  /// A file that does not exist starts as `opening`. Throws UsageError.
  TomlEditor(fs::path file, std::string_view opening);

  /// Sets a key of the table at `table`, which is added at the end of the file if need be. Throws UsageError
  /// if the file is written in a way that leaves no place for it.
  void set(const Path& table, const std::string& key, const Json& value);

  /// Replaces the file in one step, keeping its permissions and any link to it.
  void save() const;

private:
  fs::path m_file;
  std::string m_text;
  bool m_has_byte_order_mark = false;
  bool m_has_returns = false;
};

} // namespace assay::features
