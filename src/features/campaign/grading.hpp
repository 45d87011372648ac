#pragma once

#include "features/campaign/workspace.hpp"

namespace assay::features {

/// A check could not be carried out, which says nothing of the model.
class GraderError : public Error {
public:
  using Error::Error;
};

/// Returns why the scenario cannot be run or graded on this machine, if it cannot.
std::optional<std::string> reason_to_skip(const Scenario& scenario);

/// Returns one mark for each of the scenario's checks, and leaves the workspace as it is. Throws GraderError.
std::vector<Mark> grade(const Scenario& scenario, const Workspace& workspace, const std::string& reply);

bool all_passed(const std::vector<Mark>& marks);

} // namespace assay::features
