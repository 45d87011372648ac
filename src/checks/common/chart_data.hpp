// Builds the data for the charts on a report's page.
#pragma once

#include "checks/common/follow.hpp"

namespace assay::checks {

/// Returns both arms' tokens at each position, with the shift between them and the likeliest few where they
/// part.
Json chart_data(const std::vector<Trace>& traces, const std::string& base, const std::string& other);

/// Returns drawn images with an arm's answer about them, and any boxes of the truth and of the answer, in
/// pixels.
Json chart_data(const std::string& title, const std::vector<image::Picture>& pictures,
                const std::string& answer, const Json& boxes = {});

} // namespace assay::checks
