#pragma once

#include "config/profiles.hpp"

namespace assay::features {

struct ProfileDiff {
  struct Move {
    std::string model; ///< It is empty for a pin.
    std::string name;
    Json from;
    Json to;
  };

  int compared = 0; ///< It counts the models' values that both profiles measured.
  std::vector<Move> moved;
  std::vector<Move> moved_pins;
  std::vector<std::string> not_compared; ///< Each entry gives the reason.
};

ProfileDiff diff_profiles(const ProfileFile& file, const Profile& from, const Profile& to);

/// Returns each inconsistency, as "FILE:LINE: what".
std::vector<std::string> lint_profiles(const ProfileFile& file);

} // namespace assay::features
