#pragma once

#include "features/campaign/workspace.hpp"

namespace assay::features {

/// A check could not be carried out, which says nothing of the model.
class GraderBroke : public Error {
public:
  using Error::Error;
};

/// Why the scenario cannot be run or graded on this machine, if it cannot.
std::optional<std::string> why_not_here(const Scenario& scenario);

/// One mark for each of its checks. The workspace is left as it is. Throws GraderBroke.
std::vector<Mark> grade(const Scenario& scenario, const Workspace& workspace, const std::string& reply);

bool all_passed(const std::vector<Mark>& marks);

} // namespace assay::features
