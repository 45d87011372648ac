#include "base/version.hpp"

namespace assay {

std::string_view version() {
  return ASSAY_VERSION;
}

} // namespace assay
