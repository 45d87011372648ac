#pragma once

#include "report/report.hpp"

namespace assay::report {

/// What a page shows of a run besides its report: outputs, images, memory and transcripts.
struct PageEvidence {
  std::string started;
  Json data;            ///< These fields are added to the page's data.
  std::string elements; ///< The scripts read these data elements on demand.
};

/// Returns one HTML file that needs nothing else.
std::string to_page(const Report& report, const std::optional<PageEvidence>& evidence = {});

/// Returns an element that holds JSON for the page's scripts. Every `<` is escaped, so the data cannot end
/// it.
std::string data_element(const std::string& id, const Json& json);

/// Whether the text is part of every page.
bool is_in_every_page(std::string_view text);

} // namespace assay::report
