#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay::http {

/// The parts of a URL that say where a server is.
struct Url {
  std::string scheme;    ///< It is in lower case.
  std::string host;      ///< An IPv6 address has no brackets here.
  int port = 0;          ///< If the URL gives none, this is its scheme's default.
  std::string authority; ///< This is the host with any port that the URL gives, as in a Host header.
  std::string path;      ///< It is empty for the root.
};

/// Parses a URL of any scheme with libcurl. Returns nothing if it is malformed or has no scheme.
std::optional<Url> parse_url(std::string_view text);

} // namespace assay::http
