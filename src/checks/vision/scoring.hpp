#pragma once

// Scores from 0 to 1 for answers about drawings. What is missing earns nothing, what is invented counts in
// the divisor, and fields are matched by place, never as substrings.

#include "checks/vision/drawings.hpp"

namespace assay::checks {

/// Returns the JSON in a reply, with or without a fence or words around it; null if there is none.
Json json_in(std::string_view reply);

struct SceneScore {
  double score = 0;
  std::string dialect; ///< Such as "0-1000 yxyx": the reading of the boxes that fits best.
  Json boxes;          ///< This has each answered `label` and `box`, in pixels by that reading.
};

/// Returns the mean intersection over union of the boxes, matched by label. A wrong colour halves an
/// object's.
SceneScore score_scene(const Scene& scene, const Json& answer);

/// Returns a score for each font size.
std::map<int, double> score_fine_text(const FineText& page, const Json& answer);

double score_invoice(const Invoice& invoice, const Json& answer);

/// `invoice_image` counts from 1.
double score_images(const Invoice& invoice, const Chart& chart, int invoice_image, const Json& answer);

} // namespace assay::checks
