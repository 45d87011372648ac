#pragma once

#include <map>
#include <string>

namespace assay {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

} // namespace assay
