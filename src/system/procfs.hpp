#pragma once

// These functions parse the text of Linux's /proc, whether it came from this machine or another.

#include "system/inspection.hpp"

namespace assay::host::procfs {

/// Returns the value on the line "key: value".
std::string field(std::string_view table, std::string_view key);

/// Parses a process's `stat`. Returns nothing for a process that has ended.
std::optional<ProcessEntry> process_entry(std::string_view stat);

/// Returns the field of a process's `stat` with this number, counted as proc(5) does.
double stat_field(std::string_view stat, std::size_t number);

/// Takes the path from a link or a line of `maps`, and notes in `view` if its file was replaced.
fs::path mapped_path(std::string_view text, ProcessView& view);

/// Adds the files in a process's `maps`.
void add_maps(std::string_view maps, ProcessView& view);

struct Sockets {
  std::vector<std::string> listening; ///< Each is written as links to it are: "socket:[12345]".
  int connections = 0;
};

/// Parses `net/tcp` and `net/tcp6`. A listener that loopback cannot reach is left out.
Sockets sockets_on(std::string_view tables, int port);

} // namespace assay::host::procfs
