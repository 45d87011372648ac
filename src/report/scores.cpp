#include "report/scores.hpp"

#include "report/table.hpp"

#include <cmath>

namespace assay::report {

namespace {

/// Returns each id's prediction, or null if it has none.
std::vector<const reference::Prediction*> by_position(const Scores& scores) {
  std::vector<const reference::Prediction*> all;
  for (const auto& piece : scores.pieces) {
    all.push_back(nullptr);
    for (const reference::Prediction& prediction : piece) {
      all.push_back(&prediction);
    }
  }
  all.resize(scores.ids.size());
  return all;
}

double perplexity_of(const Scores& scores) {
  double sum = 0;
  double count = 0;
  for (const auto* prediction : by_position(scores)) {
    sum += prediction != nullptr ? prediction->asked[0] : 0;
    count += prediction != nullptr ? 1 : 0;
  }
  return std::exp(-sum / count);
}

} // namespace

Json scores_json(const Scores& scores) {
  const auto text_of = [&](int id) { return scores.spelling ? Json(scores.spelling(id)) : Json(); };
  Json texts = Json::array();
  Json logprobs = Json::array();
  Json tops = Json::array();
  const auto predictions = by_position(scores);
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const reference::Prediction* own = predictions[i];
    Json top = own != nullptr ? Json::array() : Json();
    for (std::size_t rank = 0; own != nullptr && rank < own->top.size(); ++rank) {
      top.push(Json::object(
          {{"id", own->top_ids[rank]}, {"text", text_of(own->top_ids[rank])}, {"logprob", own->top[rank]}}));
    }
    texts.push(text_of(scores.ids[i]));
    logprobs.push(own != nullptr ? Json(own->asked[0]) : Json());
    tops.push(top);
  }
  return Json::object({{"model", scores.model},
                       {"architecture", scores.architecture},
                       {"format", scores.format},
                       {"precision", scores.precision},
                       {"device", scores.device},
                       {"gpu_passed_over", scores.passed_over.empty() ? Json() : Json(scores.passed_over)},
                       {"seconds", scores.took.count()},
                       {"scoring_seconds", scores.scoring.count()},
                       {"perplexity", perplexity_of(scores)},
                       {"tokens", scores.ids},
                       {"texts", texts},
                       {"logprobs", logprobs},
                       {"top", tops}});
}

std::string scores_text(const Scores& scores) {
  const auto text_of = [&](int id) {
    return scores.spelling ? in_quotes(scores.spelling(id), 24) : std::to_string(id);
  };
  Table table{{"id", "token", "logprob", "likeliest"}};
  const auto predictions = by_position(scores);
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const reference::Prediction* own = predictions[i];
    std::vector<std::string> top;
    for (std::size_t rank = 0; own != nullptr && rank < own->top.size(); ++rank) {
      top.push_back(fmt::format("{} {:.2f}", text_of(own->top_ids[rank]), own->top[rank]));
    }
    table.push_back({std::to_string(scores.ids[i]), text_of(scores.ids[i]),
                     own != nullptr ? fmt::format("{:8.4f}", own->asked[0]) : "", join(top, "  ")});
  }
  return fmt::format("{}\nperplexity {:.4f} over {}\n{} {} in {}; {} on the {}{}\n", aligned(table),
                     perplexity_of(scores), count_of(scores.ids.size(), "token"), scores.architecture,
                     scores.format, scores.precision, format_duration(scores.took), scores.device,
                     scores.passed_over.empty() ? "" : ", as " + printable(scores.passed_over));
}

} // namespace assay::report
