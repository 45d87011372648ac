// Scores tasks about drawings, and compares the scores with a profile or a baseline.

#include "base/stats/summary.hpp"
#include "checks/profile/expected.hpp"
#include "checks/table.hpp"
#include "checks/vision/exercises.hpp"
#include "checks/vision/scoring.hpp"

#include <cmath>

namespace assay::checks {

namespace {

constexpr const char* k_vision_score = "vision.score";
constexpr int k_drawings = 2;
constexpr int k_reply_tokens = 700;

/// A profile's scores are for the drawings of this seed, whatever the run's.
constexpr std::uint64_t k_profile_seed = 1;

/// Returns the mean scores of one task over a few drawings. They are absent if the limit cut an answer short.
Task<Readings> score_task(Context& context, const Arm& arm, std::size_t task, stats::Random random) {
  std::map<std::string, stats::Sample> samples;
  std::string absent;
  std::string note;
  for (int drawing = 0; drawing < k_drawings && absent.empty(); ++drawing) {
    context.activity = {fmt::format("{} task on {}", k_exercise_names.at(task), arm.name)};
    const Exercise exercise = exercise_named(k_exercise_names.at(task), random);
    Request request{.input = chat_prompt(exercise.question),
                    .max_tokens = k_reply_tokens,
                    .cold = true,
                    .options = Json::object({{"think", false}}),
                    .constraints = {.schema = exercise.schema}};
    request.input.images = exercise.images;
    Reply reply = co_await context.ask(arm.name, request);
    if (reply.declined() || reply.outcome == Outcome::unsupported) {
      request.constraints.schema = {};
      reply = co_await context.ask(arm.name, request);
    }
    if (reply.declined() || reply.finish == "length") {
      absent = reply.ok() ? fmt::format("the answer was unfinished at {} tokens", k_reply_tokens)
                          : "it was refused: " + reply.trouble();
    }
    context.offer_chart([&] {
      return exercise.picture_with(fmt::format("{}, {} task", arm.name, k_exercise_names.at(task)),
                                   reply.text);
    });
    note = reply.ok() ? note : ", after " + reply.trouble();
    for (const auto& [name, score] : exercise.score(json_in(reply.text), note)) {
      samples[name].push_back(score);
    }
  }
  Readings readings;
  for (const auto& [name, sample] : samples) {
    readings[name] = absent.empty()
                         ? Reading{std::round(stats::mean(sample) * 1000) / 1000, "two drawings" + note}
                         : Reading{.absent = absent};
  }
  co_return readings;
}

bool has_dropped(const Pinned& pinned, const Reading& reading, double tolerance) {
  return reading && pinned.value.number() && *reading.value.number() < *pinned.value.number() - tolerance;
}

Row score_row(const std::string& name, const Pinned& pinned, const Reading& reading, bool dropped,
              double tolerance) {
  if (pinned.value.number() && *pinned.value.number() <= tolerance) {
    return {.id = k_vision_score,
            .case_name = name,
            .status = Status::skip,
            .reason = "not_applicable",
            .summary =
                fmt::format("it scored {} before, which is too low to lose", value_text(pinned.value))};
  }
  const Miss miss{"vision scores dropped",
                  "The vision tower's arithmetic or the image's preparation changed."};
  Row row = pinned_row(k_vision_score, name, pinned, reading, dropped ? std::optional(miss) : std::nullopt);
  row.summary += row.status == Status::pass
                     ? fmt::format(", for {}, on {}", value_text(pinned.value), reading.source)
                     : "";
  row.notable = row.status == Status::pass;
  if (contains(reading.absent, "unfinished") && row.reason == "unverified") {
    row.status = Status::unresolved;
  }
  return row;
}

/// A drop must show twice. The second look uses new drawings if there is a baseline to ask, and the same ones
/// otherwise.
Task<Rows> compare_scores(Context& context, const Arm& arm, const Arm* base, std::size_t task,
                          ModelProfile expected) {
  std::map<std::string, Row> rows;
  for (int look = 0; look < 2; ++look) {
    const char* name = k_exercise_names.at(task);
    const stats::Random random = base != nullptr ? context.random(fmt::format("{} {}", name, look))
                                                 : stats::Random(k_profile_seed, name);
    if (base != nullptr) {
      expected.values = as_expected(co_await score_task(context, *base, task, random));
    }
    const Readings readings = co_await score_task(context, arm, task, random);
    for (const auto& [score, reading] : readings) {
      if (expected.values.contains(score) && (look == 0 || rows.at(score).status == Status::fail)) {
        const Pinned& pinned = expected.values.at(score);
        rows[score] =
            score_row(score, pinned, reading, has_dropped(pinned, reading, expected.score_tolerance),
                      expected.score_tolerance);
      }
    }
    if (std::ranges::none_of(rows, [](const auto& entry) { return entry.second.status == Status::fail; })) {
      break;
    }
  }
  Rows result;
  for (auto& [name, row] : rows) {
    row.change = base != nullptr && row.status == Status::fail ? Change::regression : Change::none;
    row.reason = base != nullptr && row.reason == "unverified" ? "unfinished" : row.reason;
    result.push_back(std::move(row));
  }
  co_return result;
}

} // namespace

Task<Rows> check_vision_score(Context& context) {
  const Item& item = context.item();
  const Arm arm = co_await probe_vision(context, item.arm);
  std::optional<Arm> base;
  std::optional<ModelProfile> expected;
  if (item.compares()) {
    base = co_await probe_vision(context, item.base);
  } else if (item.preflight) {
    expected = co_await expected_of(context, arm);
  }
  const bool measuring = item.preflight && item.preflight->measuring && arm.sees;
  const bool compares = base && base->sees && context.depth() >= policy_of(k_vision_score).min_depth;
  Rows rows;
  for (std::size_t task = 0; task < k_exercise_names.size(); ++task) {
    const std::string opening = fmt::format("score.{}", k_exercise_names.at(task));
    const auto is_pinned = [&](const auto& entry) {
      return entry.first.starts_with(opening) && entry.second.value.number() > expected->score_tolerance;
    };
    if (measuring) {
      const Readings readings =
          co_await score_task(context, arm, task, stats::Random(k_profile_seed, k_exercise_names.at(task)));
      for (const auto& [name, reading] : readings) {
        rows.push_back(measured_row(k_vision_score, name, reading));
      }
    } else if (compares || (expected && std::ranges::any_of(expected->values, is_pinned))) {
      const Rows compared = co_await compare_scores(context, arm, compares ? &*base : nullptr, task,
                                                    expected.value_or(ModelProfile()));
      rows.insert(rows.end(), compared.begin(), compared.end());
    }
  }
  if (rows.empty()) {
    rows.push_back(nothing_pinned(
        k_vision_score,
        arm.sees ? "there is no score to hold it to; that takes a profile, or a baseline past quick depth"
                 : "the model takes no images"));
  }
  co_return rows;
}

} // namespace assay::checks
