#pragma once

#include "report/report.hpp"

namespace assay::report {

/// Holds what a page shows besides the report: outputs, images, memory and transcripts.
struct PageEvidence {
  std::string started;
  Json data;            ///< These fields are added to the page's data.
  std::string elements; ///< The scripts read these data elements on demand.
};

/// Returns one self-contained HTML file.
std::string to_page(const Report& report, const std::optional<PageEvidence>& evidence = {});

/// Returns an element that holds JSON for the page's scripts. Every `<` is escaped, so the data cannot close
/// the element.
std::string data_element(const std::string& id, const Json& json);

/// True if the text occurs in every page, whatever the run.
bool is_in_every_page(std::string_view text);

} // namespace assay::report
