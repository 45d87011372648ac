#pragma once

#include "base/json.hpp"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace assay {

/// A plan's variables as one step sees them. `{name}` stands for a value, and `{{name}}` for itself with one
/// pair of braces. A value may name other variables. Every method throws UsageError.
class Variables {
public:
  /// `overrides` win over whatever is set later, and are never expanded.
  explicit Variables(std::map<std::string, std::string> overrides = {});

  /// `value` is text, a number, a boolean or a list of words.
  void set(const std::string& name, const Json& value);
  /// To text that is not expanded, such as a path.
  void set_verbatim(const std::string& name, const std::string& text);
  /// Likewise, and over any override.
  void bind(const std::string& name, std::string text) { m_overrides[name] = std::move(text); }
  bool has(const std::string& name) const;
  bool is_overridden(const std::string& name) const { return m_overrides.contains(name); }

  /// Adds the names that it met to `used`, if given.
  std::string expand(std::string_view text, std::set<std::string>* used = nullptr) const;

  /// Each word is expanded by itself, so a value with spaces stays one word. A word that is only the name of
  /// a list becomes its words.
  std::vector<std::string> expand(const std::vector<std::string>& words,
                                  std::set<std::string>* used = nullptr) const;

  /// The names that this object or any copy of it has expanded.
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

/// `text` as a plan must hold it to read it back unchanged.
std::string escape_variables(std::string_view text);

/// Puts values where their `{name}` stands, in one pass, and leaves all else alone.
std::string fill_in(std::string_view text, const std::map<std::string, std::string>& values);

} // namespace assay
