#pragma once

#include "store/run_data.hpp"

#include <set>

namespace assay::report {

/// This replaces private text in files that are meant to be shared.
constexpr const char* k_private = "(private)";

/// Recognises quotations of the user's own prompts.
class UserWords {
public:
  /// A text quotes a prompt if it has `match_bytes` consecutive bytes of it, or the whole of a shorter line.
  explicit UserWords(std::size_t match_bytes) : m_match_bytes(match_bytes) {}

  void add(const Plan& plan);
  /// Adds the prompts in the plans of the run and its parts, and also `texts`.
  void add(const RunData& run, const std::vector<std::string>& texts);

  bool are_quoted_in(std::string_view text) const;

private:
  void add_text(std::string_view text);

  std::size_t m_match_bytes;
  std::set<std::size_t> m_lengths;
  std::vector<std::size_t> m_hashes; ///< These are kept sorted.
  bool m_is_ascii = true;
};

} // namespace assay::report
