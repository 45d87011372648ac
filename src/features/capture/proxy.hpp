#pragma once

#include "features/capture/writer.hpp"
#include "system/url.hpp"

namespace assay::features {

/// Passes the bytes of each connection to a loopback port on to `engine` and back, unchanged, and gives each
/// POST to `writer`. Calls `listening` with the port, and returns at SIGINT, SIGTERM or SIGHUP. Throws Error.
void run_proxy(const http::Url& engine, int port, RequestWriter& writer,
               const std::function<void(int)>& listening);

} // namespace assay::features
