// Finding the build at which a check or a figure changed.
#pragma once

#include "config/plan.hpp"
#include "protocol/row.hpp"

#include <functional>

namespace assay::features {

/// What tells a build from before the change from one after it.
struct Symptom {
  std::string check;
  std::optional<std::string> case_name;
  std::optional<int> size; ///< That its failure was shrunk to.
  std::string figure;      ///< A key of the row's data; empty to go by its status.

  bool is_speed() const { return selects({"speed"}, check); }
};

enum class Side { before, after, skipped };
ASSAY_NAMES(Side, "before", "after", "skipped")

/// What one build's comparison with the first showed.
struct BisectStep {
  std::optional<double>
      value; ///< The figure, or 1 if the status changed and else 0. Absent if there is no answer.
  std::string finding;
  Json data;
};

/// From the rows of such a comparison, as a report's JSON has them.
BisectStep sighting_in(const Json& rows, const Symptom& symptom);

/// Sorts builds by which end of the range they are nearer to.
class Yardstick {
public:
  Yardstick(const BisectStep& first, const BisectStep& last);

  /// Why the ends cannot be told apart, if they cannot.
  const std::string& trouble() const { return m_trouble; }

  Side side_of(const BisectStep& sighting) const;

private:
  double m_first = 0;
  double m_last = 0;
  std::string m_trouble;
};

/// The places at which the change may first be, among `count` builds of which the first is before it and the
/// last after. There are several where builds next to it were skipped.
std::vector<std::size_t> search(std::size_t count, const std::function<Side(std::size_t)>& side_of);

} // namespace assay::features
