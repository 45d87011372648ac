// Finds the build at which a check or a figure changed.
#pragma once

#include "config/plan.hpp"
#include "protocol/row.hpp"

#include <functional>

namespace assay::features {

/// Names the check or figure that tells builds before the change from builds after it.
struct Symptom {
  std::string check;
  std::optional<std::string> case_name;
  std::optional<int> size; ///< The failure was shrunk to this size.
  std::string figure;      ///< It is a key of the row's data, or empty to go by the status.
  std::string rule; ///< A generated episode broke this rule. Its case may have another name on each build.

  bool is_speed() const { return selects({"speed"}, check); }
};

enum class Side { before, after, skipped };
ASSAY_NAMES(Side, "before", "after", "skipped")

/// Holds the result of comparing one build with the first.
struct BisectStep {
  /// It is the figure, or 1 if the status changed and else 0. It is absent if there is no answer.
  std::optional<double> value;
  std::string finding;
  Json data;
};

/// Reads that result from the comparison's rows, as a report's JSON has them.
BisectStep step_in(const Json& rows, const Symptom& symptom);

/// Sorts builds by which end of the range they are nearer to.
class BuildClassifier {
public:
  BuildClassifier(const BisectStep& first, const BisectStep& last);

  /// Says why the ends cannot be told apart, if they cannot.
  const std::string& trouble() const { return m_trouble; }

  Side side_of(const BisectStep& step) const;

private:
  double m_first = 0;
  double m_last = 0;
  std::string m_trouble;
};

/// Bisects `count` builds, of which the first is before the change and the last after it. Returns the places
/// at which the change may first appear, which are several if builds next to it were skipped.
std::vector<std::size_t> search(std::size_t count, const std::function<Side(std::size_t)>& side_of);

} // namespace assay::features
