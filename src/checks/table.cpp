#include "checks/check.hpp"

namespace assay::checks {

extern const Check k_identity_start;
extern const Check k_parity;
extern const Check k_speed;

const std::vector<const Check*>& all_checks() {
  static const std::vector<const Check*> checks{
      &k_identity_start,
      &k_parity,
      &k_speed,
  };
  return checks;
}

} // namespace assay::checks
