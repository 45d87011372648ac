#include "features/bisect/search.hpp"
#include "protocol/check_ids.hpp"

#include <cmath>
#include <numeric>

namespace assay::features {
namespace {

/// Two figures count as equal if they differ by less than this share of the larger.
constexpr double k_least_move = 0.05;

/// A bug that shows only now and then has an unresolved row. A build that lacks the feature lacks its bug
/// too.
BisectStep step_by_rule(const Json& row, const Symptom& symptom, const BisectStep& so_far) {
  if (row["status"].text() != "pass" && row["data"]["rule"].text() == symptom.rule) {
    return {1, row["summary"].text(), row["data"]};
  }
  const bool was_tried = row["status"].text() == "pass" || row["reason"].text() == "not_applicable";
  return was_tried && !so_far.value ? BisectStep{0, "the episode does not show it"} : so_far;
}

} // namespace

BisectStep step_in(const Json& rows, const Symptom& symptom) {
  BisectStep step{.finding = "the check does not apply to it"};
  for (const Json& row : rows.items()) {
    const std::string status = row["status"].text();
    const std::string change = row["change"].text();
    const bool is_ours = selects({symptom.check}, row["id"].text()) &&
                         (!symptom.case_name || !symptom.rule.empty() ||
                          lower(*symptom.case_name) == lower(row["case"].text()));
    if (status == "error" || (!is_ours && row["id"].text() == check_id::k_start && status == "fail")) {
      return {.finding = row["summary"].text()};
    }
    if (!is_ours) {
      continue;
    }
    const BisectStep own{std::nullopt, row["summary"].text(), row["data"]};
    if (!symptom.rule.empty()) {
      step = step_by_rule(row, symptom, step);
    } else if (!symptom.figure.empty()) {
      const bool is_identical = row["reason"].text() == "identical" && symptom.figure == "kl";
      step = step.value
                 ? step
                 : BisectStep{is_identical ? 0 : own.data[symptom.figure].number(), own.finding, own.data};
    } else if (change == "regression" || change == "fixed") {
      return {1, change + ": " + own.finding, own.data};
    } else if (!step.value) {
      step = {status == "pass" || change == "preexisting" ? std::optional(0.0) : std::nullopt, own.finding,
              own.data};
    }
  }
  return step;
}

BuildClassifier::BuildClassifier(const BisectStep& first, const BisectStep& last)
    : m_first(first.value.value_or(0)), m_last(last.value.value_or(0)) {
  const auto low = last.data["low"].number();
  const auto high = last.data["high"].number();
  const bool is_ratio =
      last.value && last.value == last.data["ratio"].number() && last.data.has("null_ratio");
  if (!first.value || !last.value) {
    m_trouble = fmt::format("the {} build gives no answer: {}", first.value ? "last" : "first",
                            (first.value ? last : first).finding);
  } else if (std::abs(m_last - m_first) <= k_least_move * std::max(std::abs(m_first), std::abs(m_last)) ||
             (is_ratio && low <= 1 && high >= 1)) {
    m_trouble = "the first and the last build are not shown to differ: " + last.finding;
  }
}

Side BuildClassifier::side_of(const BisectStep& step) const {
  if (!step.value) {
    return Side::skipped;
  }
  const bool by_ratio = m_first > 0 && m_last > 0 && *step.value > 0;
  const auto distance = [&](double end) {
    return std::abs(by_ratio ? std::log(*step.value / end) : *step.value - end);
  };
  return distance(m_last) < distance(m_first) ? Side::after : Side::before;
}

std::vector<std::size_t> search(std::size_t count, const std::function<Side(std::size_t)>& side_of) {
  std::size_t before = 0;
  std::size_t after = count - 1;
  std::vector<std::size_t> untried(count - 2);
  std::iota(untried.begin(), untried.end(), 1);
  while (!untried.empty()) {
    const std::size_t middle = untried[untried.size() / 2];
    const Side side = side_of(middle);
    before = side == Side::before ? middle : before;
    after = side == Side::after ? middle : after;
    std::erase_if(untried,
                  [&](std::size_t place) { return place == middle || place <= before || place >= after; });
  }
  std::vector<std::size_t> places(after - before);
  std::iota(places.begin(), places.end(), before + 1);
  return places;
}

} // namespace assay::features
