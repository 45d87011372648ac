#pragma once

#include "config/steps.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Holds the result of comparing some text with the user's expectations.
struct Examination {
  struct Miss {
    std::string reason;
    std::string expected;
    std::string seen;
  };

  std::vector<Miss> misses;
  std::vector<std::string> findings; ///< What holds, numbers first.
  std::vector<std::string> recorded;
  Json numbers = Json::object();

  void expect(bool holds, Miss miss);

  /// Returns a row that fails if any expectation was missed. The summary of a pass starts with `summary`.
  Row row(std::string_view id, const std::string& summary, const std::string& cause) const;
};

Examination examine(const Expectations& expected, std::string_view text);

/// True if the reply says that the model will not or cannot do it, or sees no image.
bool is_refusal(std::string_view text);

/// Makes a row unresolved if it rests on something being absent, and only the end of the text was read.
void doubt_if_cut(const Expectations& expected, bool cut, Row& row);

} // namespace assay::checks
