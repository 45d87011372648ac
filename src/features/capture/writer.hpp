#pragma once

#include "base/file.hpp"

#include <chrono>

namespace assay::features {

/// Adds requests to a log that only its owner can read. Each is written at once, as one line.
class RequestWriter {
public:
  /// Throws UsageError if the file cannot be written, or holds anything but such a log.
  explicit RequestWriter(const fs::path& path);
  RequestWriter(const RequestWriter&) = delete;
  RequestWriter& operator=(const RequestWriter&) = delete;
  ~RequestWriter();

  /// Keeps the path and the body of a request that generates text, without its credentials. Throws Error.
  void add(std::chrono::system_clock::time_point arrival, std::string_view target, std::string_view body);

  int written() const { return m_written; }
  int left_out() const { return m_left_out; }

private:
  void append(std::string_view text) const;

  fs::path m_path;
  int m_descriptor = -1;
  int m_written = 0;
  int m_left_out = 0;
};

} // namespace assay::features
