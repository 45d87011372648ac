#include "system/url.hpp"

#include <curl/curl.h>

#include <memory>

namespace assay::http {

std::optional<Url> parse_url(std::string_view text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle(curl_url(), curl_url_cleanup);
  if (curl_url_set(handle.get(), CURLUPART_URL, std::string(text).c_str(),
                   CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS) != CURLUE_OK) {
    return std::nullopt;
  }
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(handle.get(), which, &value, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owner(value, curl_free);
    return std::string(value == nullptr ? "" : value);
  };
  Url url{.scheme = part(CURLUPART_SCHEME), .host = part(CURLUPART_HOST), .path = part(CURLUPART_PATH)};
  url.authority = url.host;
  if (url.host.starts_with('[')) {
    const std::string zone = part(CURLUPART_ZONEID);
    url.host = url.host.substr(1, url.host.size() - 2) + (zone.empty() ? "" : "%" + zone);
    url.authority = "[" + url.host + "]";
  }
  if (const std::string given = part(CURLUPART_PORT); !given.empty()) {
    url.authority += ":" + given;
  }
  if (const std::string port = part(CURLUPART_PORT, CURLU_DEFAULT_PORT); !port.empty()) {
    url.port = std::stoi(port);
  }
  if (url.path == "/") {
    url.path.clear();
  }
  return url;
}

} // namespace assay::http
