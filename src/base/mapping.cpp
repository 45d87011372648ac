#include "base/mapping.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace assay {

Mapping::Mapping(const fs::path& path) {
  std::error_code error;
  m_size = fs::file_size(path, error);
  if (error) {
    throw UsageError("{}: cannot be read: {}", path.string(), error.message());
  }
  if (m_size == 0) {
    return;
  }
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, m_size, PROT_READ, MAP_SHARED, descriptor, 0);
  const int cause = errno;
  ::close(descriptor);
  if (start == MAP_FAILED) {
    throw UsageError("{}: cannot be read: {}", path.string(), std::strerror(cause));
  }
  m_start.reset(start, [size = m_size](void* mapped) { ::munmap(mapped, size); });
}

} // namespace assay
