#pragma once

#include "base/error.hpp"
#include "base/file.hpp"

#include <gtest/gtest.h>

#include <unistd.h>

namespace assay::test {

/// A file with this content, removed afterwards.
struct TemporaryFile {
  TemporaryFile(const std::string& name, std::string_view content)
      : path(fs::temp_directory_path() / fmt::format("assay-test-{}", getpid()) / name) {
    write_file(path, content);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    std::error_code ignored;
    fs::remove_all(path.parent_path(), ignored);
  }

  fs::path path;
};

/// Whether `action` throws an Error that says `part`.
template <typename Action>
testing::AssertionResult refuses(Action action, std::string_view part) {
  try {
    action();
  } catch (const Error& error) {
    const bool says = std::string_view(error.what()).find(part) != std::string_view::npos;
    return testing::AssertionResult(says) << "it said: " << error.what();
  }
  return testing::AssertionFailure() << "it was accepted";
}

} // namespace assay::test
