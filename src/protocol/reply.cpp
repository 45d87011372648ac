#include "protocol/reply.hpp"

#include "base/pattern.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

namespace assay {

bool Reply::overflowed() const {
  static const Pattern overflow("(?i)context (size|length|window)|maximum context|too many tokens");
  return overflow.is_in(error);
}

std::string Reply::trouble() const {
  switch (outcome) {
  case Outcome::refused:
  case Outcome::broken:
    return fmt::format("{}: {}", status == 0 ? "no reply" : fmt::format("HTTP {}", status),
                       in_quotes(error, 200));
  case Outcome::crashed:
    return "the engine crashed: " + error;
  case Outcome::hung:
    return "the engine hung: " + error;
  case Outcome::abandoned:
    return "no reply in " + format_duration(elapsed);
  case Outcome::unsupported:
    return "the engine has no such request";
  case Outcome::answered:
    break;
  }
  return fmt::format("HTTP {} with {}", status, in_quotes(output()));
}

} // namespace assay
