#pragma once

// Questions about drawings, each with its way of scoring an answer.

#include "base/json.hpp"
#include "checks/vision/drawings.hpp"

#include <functional>

namespace assay::checks {

using Scores = std::map<std::string, double>;

struct Exercise {
  std::string question;
  std::vector<image::Picture> images;
  Json schema;
  std::function<Scores(const Json& answer, std::string& note)> score;
  Json solution;
  std::function<Json(const Json& answer)> boxes; ///< This is set only if the task asks for boxes.

  /// Returns the images with the reply, for a report's page.
  Json picture_with(const std::string& title, const std::string& reply) const;

  double mean_score(const Json& answer) const;

  /// True if the answer is good enough to pass as a task of a campaign.
  bool accepts(const Json& answer) const { return mean_score(answer) >= 0.8; }
};

constexpr auto k_exercise_names = std::to_array<const char*>({"scene", "text", "invoice", "images"});

/// Throws Error unless the name is one of `k_exercise_names`.
Exercise exercise_named(std::string_view name, stats::Random& random);

} // namespace assay::checks
