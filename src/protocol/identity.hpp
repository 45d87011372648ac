#pragma once

#include "base/file.hpp"
#include "base/record.hpp"

namespace assay {

/// A reading is a value with its source, or the reason that the value is absent.
struct Reading {
  Json value;
  std::string source;
  std::string absent;

  explicit operator bool() const { return !value.is_null(); }
};
ASSAY_RECORD(Reading, value, source, absent)

using Readings = std::map<std::string, Reading>;

struct HashedFile {
  std::string path;
  std::string sha256;    ///< Empty if it cannot be read, or was replaced.
  bool replaced = false; ///< The process holds a file that is no longer at this path.
};
ASSAY_RECORD(HashedFile, path, sha256, replaced)

/// Identifies the code that answers on an arm's port.
struct Identity {
  std::string route;  ///< "native", "container", "prefix" or "remote".
  std::string absent; ///< Why its processes cannot be seen.
  std::optional<int> pid;
  HashedFile executable;
  std::vector<HashedFile> children;
  std::vector<HashedFile> libraries;
  std::vector<HashedFile> shaders;
  std::string payload; ///< The llama-server that does its arithmetic, if one does.
  std::vector<std::string> unexercised;
  std::string toolchain;
  std::string image;
  std::vector<std::string> devices;
  std::vector<std::string> gpus; ///< The host's, where one is in use.
  Readings readings;             ///< Of the pins that every run takes.

  bool is_seen() const { return pid.has_value(); }

  /// Returns the children, shaders and libraries that are the engine's own or do its arithmetic, by
  /// `library_name`.
  std::map<std::string, HashedFile> pinnable() const;
};
ASSAY_RECORD(Identity, route, absent, pid, executable, children, libraries, shaders, payload, unexercised,
             toolchain, image, devices, gpus, readings)

/// Returns a file's name without the version or the ending of a library: "libggml-cpu".
std::string library_name(const fs::path& file);

/// True if it is part of an engine, such as ggml, and not of a vendor's toolkit or the system.
bool is_engine_library(const fs::path& file);

} // namespace assay
