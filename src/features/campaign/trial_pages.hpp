#pragma once

#include "store/run_data.hpp"

namespace assay::features {

/// Collects the attempts that a campaign's page lists.
class TrialPages {
public:
  /// Adds a line for each attempt, and a data element that the page reads when that line is chosen. `whose`
  /// is appended to the target's name.
  void add(const RunData& run, const CampaignRecord& record, const std::string& whose);

  const Json& lines() const { return m_lines; }

  std::string elements;

private:
  Json details_of(const RunData& run, const CampaignRecord& record, const Attempt& own);

  Json m_lines = Json::array();
  std::size_t m_count = 0;
  std::size_t m_bytes = 0;
};

} // namespace assay::features
