#pragma once

#include "config/steps.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// How some text stands against what the user expects of it.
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

  /// A failure if anything was missed. `summary` opens what is said of a pass.
  Row row(std::string_view id, const std::string& summary, const std::string& cause) const;
};

Examination examine(const Expectations& expected, std::string_view text);

/// Whether the reply says that the model will not or cannot do it, or sees no image.
bool is_refusal(std::string_view text);

/// Where only the end of the text was read, the absence of anything is not known. Makes
/// a row that rests on that unresolved.
void doubt_if_cut(const Expectations& expected, bool cut, Row& row);

} // namespace assay::checks
