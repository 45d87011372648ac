#include "model/checkpoint.hpp"

#include "model/gguf.hpp"
#include "model/safetensors.hpp"

namespace assay::model {

Checkpoint open_checkpoint(const fs::path& path) {
  if (path.extension() == ".safetensors") {
    return open_safetensors(fs::absolute(path).parent_path());
  }
  return fs::is_directory(path) ? open_safetensors(path) : open_gguf(path);
}

Json read_json_file(const fs::path& path) {
  constexpr std::size_t max_bytes = std::size_t{128} << 20U;
  if (!fs::exists(path)) {
    return {};
  }
  std::string cause = "it is not an object";
  const auto json = Json::parse_sorted(read_user_file(path, max_bytes), &cause);
  if (!json || !json->is_object()) {
    throw UsageError("{}: {}", path.string(), cause);
  }
  return *json;
}

std::optional<Index> count_weights(const Shape& shape) {
  constexpr Index most = Index{1} << 40U;
  Index count = 1;
  for (const Index size : shape) {
    if (size <= 0 || size > most / count) {
      return std::nullopt;
    }
    count *= size;
  }
  return count;
}

} // namespace assay::model
