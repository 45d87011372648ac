#pragma once

#include "base/file.hpp"

#include <memory>

namespace assay {

/// Maps a regular file into memory. The bytes stay valid while any copy of this object exists.
class Mapping {
public:
  /// Throws UsageError, naming the file.
  explicit Mapping(const fs::path& path);

  std::string_view bytes() const { return {static_cast<const char*>(m_start.get()), m_size}; }

private:
  std::shared_ptr<void> m_start;
  std::size_t m_size = 0;
};

} // namespace assay
