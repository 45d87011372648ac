#pragma once

#include "protocol/probe.hpp"
#include "protocol/row.hpp"

namespace assay {

/// Identifies one check of one item.
struct JobKey {
  std::size_t item = 0;
  std::string check;

  auto operator<=>(const JobKey&) const = default;
};

/// A gap is a probe that went unanswered. It is identified by how many probes the check had awaited before
/// it.
struct Gap {
  int turn = 0;
  Unanswered unanswered;
};
ASSAY_RECORD(Gap, turn, unanswered)

/// Holds one check's verdicts, and what is needed besides the observations to compute them again.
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
