#include "base/environment.hpp"

#include <unistd.h>

#ifdef __APPLE__
extern char** environ;
#endif

namespace assay {

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

} // namespace assay
