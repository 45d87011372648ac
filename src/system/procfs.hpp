#pragma once

// Reading the text of Linux's /proc, whether it came from this machine or another.

#include "system/inspection.hpp"

namespace assay::host::procfs {

/// The value on the line "key: value".
std::string field(std::string_view table, std::string_view key);

/// From a process's `stat`; absent for one that has ended.
std::optional<ProcessEntry> process_entry(std::string_view stat);

/// The field of a process's `stat` with this number, counted as proc(5) does.
double stat_field(std::string_view stat, std::size_t number);

/// Takes the path from a link or a line of `maps`, and notes in `view` if its file was replaced.
fs::path mapped_path(std::string_view text, ProcessView& view);

/// Adds the files in a process's `maps`.
void add_maps(std::string_view maps, ProcessView& view);

struct Sockets {
  std::vector<std::string> listening; ///< As links to them read: "socket:[12345]".
  int connections = 0;
};

/// From `net/tcp` and `net/tcp6`. A listener on another interface alone is left out.
Sockets sockets_on(std::string_view tables, int port);

} // namespace assay::host::procfs
