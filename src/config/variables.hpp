#pragma once

#include "base/json.hpp"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace assay {

/// A plan's variables as one step sees them. `{name}` expands to a value, and `{{name}}` to a literal
/// `{name}`. A value may refer to other variables. Every method throws UsageError.
class Variables {
public:
  /// `overrides` take precedence over anything set later, and are never expanded.
  explicit Variables(std::map<std::string, std::string> overrides = {});

  /// `value` is text, a number, a boolean or a list of words.
  void set(const std::string& name, const Json& value);
  /// Sets a variable to text that must not be expanded, such as a path.
  void set_verbatim(const std::string& name, const std::string& text);
  /// Like `set_verbatim`, but also replaces any override.
  void bind(const std::string& name, std::string text) { m_overrides[name] = std::move(text); }
  bool has(const std::string& name) const;
  bool is_overridden(const std::string& name) const { return m_overrides.contains(name); }

  /// Adds the names of the expanded variables to `used`, if it is given.
  std::string expand(std::string_view text, std::set<std::string>* used = nullptr) const;

  /// Expands each word separately, so a value with spaces stays one word. A word that is only a list variable
  /// becomes the list's words.
  std::vector<std::string> expand(const std::vector<std::string>& words,
                                  std::set<std::string>* used = nullptr) const;

  /// Returns the names that this object or any copy of it has expanded.
  const std::set<std::string>& ever_used() const { return *m_ever_used; }

private:
  std::vector<std::string> lookup(const std::string& name, std::set<std::string>* used, int depth) const;
  std::string expand_text(std::string_view text, std::set<std::string>* used, int depth) const;
  std::vector<std::string> expand_words(const std::vector<std::string>& words, std::set<std::string>* used,
                                        int depth) const;

  std::map<std::string, std::string> m_overrides;
  std::map<std::string, Json> m_values;
  std::shared_ptr<std::set<std::string>> m_ever_used = std::make_shared<std::set<std::string>>();
};

/// Escapes `text` so that a plan reads it back unchanged.
std::string escape_variables(std::string_view text);

/// Replaces each `{name}` that is in `values`, in one pass, and leaves everything else alone.
std::string fill_in(std::string_view text, const std::map<std::string, std::string>& values);

} // namespace assay
