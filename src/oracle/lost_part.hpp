#pragma once

#include "base/json.hpp"

namespace assay::oracle {

/// Names a part of a request with none of the user's words.
struct LostPart {
  std::string kind; ///< Such as "the tools".
  std::string path; ///< Such as "tools[0].function.description".
};

/// Returns the part of a request's body that one prompt has and the other most clearly lacks.
std::optional<LostPart> lost_part(const Json& body, const std::string& before, const std::string& after);

} // namespace assay::oracle
