#pragma once

#include "protocol/probe.hpp"
#include "protocol/row.hpp"

namespace assay {

/// One check of one item.
struct JobKey {
  std::size_t item = 0;
  std::string check;

  auto operator<=>(const JobKey&) const = default;
};

/// A probe that a check went without, by how many it had awaited before.
struct Gap {
  int turn = 0;
  Unanswered unanswered;
};
ASSAY_RECORD(Gap, turn, unanswered)

/// One check's verdicts, with what it takes besides the observations to reach them again.
struct Judged {
  std::size_t item = 0;
  std::string check;
  int judge_version = 0;
  Rows rows;
  std::vector<Gap> gaps;
  std::string attested; ///< In a publication, why its observations are not there.
};
ASSAY_RECORD(Judged, item, check, judge_version, rows, gaps, attested)

} // namespace assay
