#pragma once

#include "store/run_data.hpp"

namespace assay::report {

/// Replaces the pictures in a chart's data with PNG files in Base64.
Json with_pictures_encoded(Json chart);

/// Collects the outputs, images and memory readings that a page draws for runs of checks.
class Gallery {
public:
  /// Replays the run's checks to collect their chart data. In a merged run, `host` names the host.
  void add(const RunData& run, const std::string& host);

  Json json() const;

private:
  void keep(const Json& chart);

  Json m_charts = Json::array();
  std::map<std::string, Json> m_memory;
  std::size_t m_bytes = 0;
  int m_left_out = 0;
};

} // namespace assay::report
