#pragma once

#include "config/plan.hpp"

namespace assay {

/// Reduces commands, environments and URLs to what is known to be safe to share. Every other value becomes
/// `<withheld-N>`, and equal values get equal numbers. docs/publishing.md lists what is safe.
class Withholder {
public:
  /// `kept` are further values, flags and variables that are safe, in any letter case.
  explicit Withholder(const std::vector<std::string>& kept = {});

  void keep(const std::string& word);

  /// Treats the names of the plan's models, and the values of the knobs that it tunes, as safe.
  void keep_subjects_of(const Plan& plan);

  ArmSpec arm(ArmSpec spec);
  std::vector<std::string> command(std::vector<std::string> words);

  /// Returns the URL without its user, its password, its fragment, and the values of its query that are not
  /// numbers.
  std::string link(const std::string& url);

  /// Removes from `text` the values that were withheld so far, which an engine may repeat. A value that could
  /// be an ordinary word or number is removed only after its flag or variable.
  std::string operator()(std::string text) const;

private:
  bool is_kept(std::string_view word) const;
  bool is_safe_anywhere(std::string_view value) const;
  std::string value_of(std::string_view name, const std::string& value);
  std::string withhold(const std::string& value, std::string_view name = {});
  void remember(const std::string& value, const std::string& placeholder);

  std::vector<std::string> m_kept;
  std::vector<std::string> m_withheld;
  std::vector<std::pair<std::string, std::string>> m_replacements; ///< The longest is first.
};

/// A setup or cleanup step is labelled with the start of its command, which may end within a secret. This
/// rebuilds the label after the command has changed.
void relabel_setup_step(Item& item);

} // namespace assay
