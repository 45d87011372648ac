#pragma once

#include "engines/dialect.hpp"

namespace assay::engine {

/// Where a load goes, and how it is spoken.
struct LoadTarget {
  std::string url;
  std::string api_key;
  const Dialect& dialect;
  const Facts& facts;
};

/// Carries out a request of `Action::load` on this thread. Its requests are encoded before the first is sent
/// and its replies decoded after the last has come. The first that fails ends it, and is the reply. Throws
/// Interrupted.
Reply generate_load(const LoadTarget& target, const Request& request, Instant deadline);

} // namespace assay::engine
