#include "system/digests.hpp"

#include "base/hash.hpp"
#include "system/inspection.hpp"

#include <fmt/format.h>

#include <ctime>

namespace assay::host {

namespace {

constexpr std::int64_t k_least_cached_bytes = 1 << 20;
constexpr std::size_t k_digest_length = 64;

/// A file's clock is coarse, so one that has just changed could change again and keep its stamp.
constexpr std::int64_t k_settling_seconds = 2;

std::string stamp_of_all(const std::vector<fs::path>& files) {
  std::string text;
  std::int64_t bytes = 0;
  for (const fs::path& file : files) {
    const auto stamp = stamp_of(file);
    if (!stamp || stamp->changed + k_settling_seconds >= std::time(nullptr)) {
      return {};
    }
    text += stamp->text + "\n";
    bytes += stamp->bytes;
  }
  return bytes < k_least_cached_bytes ? "" : text;
}

} // namespace

fs::path cache_folder() {
  Environment environment = current_environment();
  const fs::path base = environment["XDG_CACHE_HOME"];
  return (base.is_absolute() ? base : fs::path(environment["HOME"]) / ".cache") / "assay";
}

std::string remembered_digest(const std::function<std::string()>& stamp,
                              const std::function<std::string()>& compute) {
  const std::string before = stamp();
  if (before.empty() || !cache_folder().is_absolute()) {
    return compute();
  }
  const fs::path entry = cache_folder() / "sha256" / sha256(before);
  if (std::string kept = read_file_or_empty(entry); kept.size() == k_digest_length) {
    return kept;
  }
  std::string digest = compute();
  try {
    if (!digest.empty() && stamp() == before) {
      write_file(entry, digest);
    }
  } catch (const std::exception&) {
    // A cache that cannot be written costs only time.
    return digest;
  }
  return digest;
}

std::string digest_of(const std::vector<fs::path>& files) {
  return remembered_digest([&] { return stamp_of_all(files); }, [&] { return sha256_of_files(files); });
}

} // namespace assay::host
