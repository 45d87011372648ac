#pragma once

#include "report/report.hpp"

namespace assay::report {

/// One HTML file that needs nothing else. With the run's dossier it also draws outputs, images, memory and
/// transcripts.
std::string to_page(const Report& report, const RunData* run = nullptr);

/// Whether the text is part of every page.
bool is_in_every_page(std::string_view text);

} // namespace assay::report
