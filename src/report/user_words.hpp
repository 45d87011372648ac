#pragma once

#include "store/run_data.hpp"

#include <set>

namespace assay::report {

/// What stands in a shared file where private text was.
constexpr const char* k_private = "(private)";

/// Recognises quotations of the user's own prompts.
class UserWords {
public:
  /// A text quotes a prompt if it has `stretch` bytes of it in a row, or the whole of a shorter line.
  explicit UserWords(std::size_t stretch) : m_stretch(stretch) {}

  void add(const Plan& plan);
  /// Adds the prompts in the plans of the run and its parts, and `texts`, which no plan holds.
  void add(const RunData& run, const std::vector<std::string>& texts);

  bool are_quoted_in(std::string_view text) const;

private:
  void add_text(std::string_view text);

  std::size_t m_stretch;
  std::set<std::size_t> m_lengths;
  std::vector<std::size_t> m_hashes; ///< Sorted.
  bool m_is_ascii = true;
};

} // namespace assay::report
