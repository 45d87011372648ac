#include "protocol/arm_spec.hpp"

namespace assay {

bool ArmSpec::is_generator() const {
  return !is_benchmark() && std::ranges::any_of(command, [](const std::string& word) {
    return contains(word, "{prompt}") && !contains(word, "{{prompt}}");
  });
}

} // namespace assay
