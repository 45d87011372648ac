#pragma once

// A plan holds only the index of a request log. A body is read from the file when it is to be sent.

#include "base/file.hpp"
#include "protocol/client_request.hpp"

namespace assay {

struct TrafficEntry {
  std::string digest;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  int line = 0;
  Protocol protocol = Protocol::chat;
  int bytes = 0;              ///< The size of its conversation.
  int shapes = 0;             ///< An index into `Traffic::shapes`.
  std::optional<int> follows; ///< The earlier entry whose conversation it continues.
  std::optional<double> time; ///< When it arrived, in seconds since 1970.
};
ASSAY_RECORD(TrafficEntry, digest, offset, size, line, protocol, bytes, shapes, follows, time)

struct Traffic {
  std::string path;
  std::vector<TrafficEntry> entries;
  std::vector<std::vector<std::string>> shapes;
  std::vector<std::string> left_out; ///< Each says which records are not sent, and why.
  int typical_bytes = 0;             ///< The median of what a request adds to its conversation.
  bool keeps_times = false;          ///< A benchmark sends the requests at the times at which they arrived.

  /// Returns a request that stands for an entry's body.
  ClientRequest request(std::size_t index) const;

  /// Returns text such as "request 3 (line 4)".
  std::string place(std::size_t index) const;
};
ASSAY_RECORD(Traffic, path, entries, shapes, left_out, typical_bytes, keeps_times)

/// Reads JSON Lines or a list of bodies, a batch file, HAR, or what `assay capture` writes. Throws
/// UsageError.
Traffic read_traffic(const fs::path& path);

/// True if the file holds requests with more than a prompt can hold, such as tools, calls or a format.
bool holds_more_than_prompts(const fs::path& path);

/// Reads an entry's body from the log. Throws Error if the file has changed there.
Json read_body(const Traffic& traffic, const TrafficEntry& entry);

/// Throws UsageError unless every request has its time.
void keep_times(Traffic& traffic);

} // namespace assay
