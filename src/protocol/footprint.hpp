#pragma once

#include "base/record.hpp"

namespace assay {

/// Describes what one launch of an arm costs the machine at some moment.
struct Footprint {
  std::int64_t own = 0; ///< No file backs these bytes. Processes that share a page each count a part of it.
  std::int64_t resident = 0;      ///< These bytes include mapped files, such as the weights.
  std::vector<std::int64_t> gpus; ///< Each discrete GPU's memory in use grew by this much for the launch.
  Seconds load_time{};
};
ASSAY_RECORD(Footprint, own, resident, gpus, load_time)

} // namespace assay
