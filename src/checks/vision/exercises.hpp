#pragma once

// Questions about drawings, each with its way of scoring an answer.

#include "checks/vision/drawings.hpp"
#include "config/campaign/scenario.hpp"

#include <functional>

namespace assay::checks {

using Scores = std::map<std::string, double>;

struct Exercise {
  std::string question;
  std::vector<image::Picture> images;
  Json schema;
  std::function<Scores(const Json& answer, std::string& note)> score;
  Json solution;
  std::function<Json(const Json& answer)> boxes; ///< For a task that asks for some.

  /// Its images with the reply, for a report's page.
  Json offer_chart(const std::string& title, const std::string& reply) const;

  double mean_score(const Json& answer) const;

  /// Whether it is good enough to pass as a task of a campaign.
  bool accepts(const Json& answer) const { return mean_score(answer) >= 0.8; }
};

constexpr auto k_exercise_names = std::to_array<const char*>({"scene", "text", "invoice", "images"});

/// Throws Error for another name than those.
Exercise exercise_named(std::string_view name, stats::Random& random);

/// The one that a scenario with a drawing asks, at this seed.
Exercise exercise_of(const Scenario& scenario, std::int64_t seed);

} // namespace assay::checks
