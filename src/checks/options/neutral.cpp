#include "checks/options/neutral.hpp"

namespace assay::checks {

const Json& neutral_options() {
  static const Json options = Json::object({
      {"temperature", 0},
      {"top_k", 0},
      {"top_p", 1.0},
      {"min_p", 0.0},
      {"typical_p", 1.0},
      {"top_n_sigma", -1.0},
      {"xtc_probability", 0.0},
      {"mirostat", 0},
      {"dynatemp_range", 0.0},
      {"repeat_penalty", 1.0},
      {"presence_penalty", 0.0},
      {"frequency_penalty", 0.0},
      {"dry_multiplier", 0.0},
      {"repeat_last_n", 64},
      {"logit_bias", Json::object({{"70", 0}})},
      {"ignore_eos", false},
      {"seed", 7},
      {"stop", Json::array({"\x01never\x01"})},
  });
  return options;
}

} // namespace assay::checks
