#pragma once

#include "base/file.hpp"
#include "base/json.hpp"

namespace assay {

/// A record is one JSON object of a log.
struct LogRecord {
  std::string_view text;
  std::int64_t offset = 0;
  int line = 0;
};

/// Calls `visit` for each object of JSON Lines, of a JSON list, or of a HAR file's entries. Only one is in
/// memory at a time. Returns false if the last of several is cut short, as a killed writer leaves it. Throws
/// UsageError, with the line.
bool for_each_record(const fs::path& path, const std::function<void(const LogRecord&)>& visit);

} // namespace assay
