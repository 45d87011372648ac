#include "base/image/picture.hpp"

#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/image/canvas.hpp"

namespace assay::image {

namespace {

constexpr std::uintmax_t k_max_file_bytes = std::uintmax_t{32} << 20U;

Encoded read_image(const std::string& file) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(file, failure);
  if (failure || size > k_max_file_bytes) {
    throw UsageError("{}: {}", file, failure ? failure.message() : "larger than the limit of 32 MiB");
  }
  std::string bytes = read_file_or_empty(file);
  for (const auto& [opening, type] :
       {std::pair("\x89PNG", "png"), {"\xff\xd8\xff", "jpeg"}, {"GIF8", "gif"}, {"RIFF", "webp"}}) {
    if (bytes.starts_with(opening)) {
      return {std::string("image/") + type, std::move(bytes)};
    }
  }
  throw UsageError("{}: not a PNG, JPEG, GIF or WebP image", file);
}

} // namespace

Picture picture_in(const std::string& file) {
  return {.file = file, .sha256 = sha256(read_image(file).bytes)};
}

Encoded encode(const Picture& picture) {
  if (picture.file.empty()) {
    Canvas canvas(picture.width, picture.height);
    std::ranges::for_each(picture.marks, [&](const Mark& mark) { canvas.draw(mark); });
    return {"image/png", canvas.png()};
  }
  Encoded encoded = read_image(picture.file);
  if (sha256(encoded.bytes) != picture.sha256) {
    throw UsageError("{}: the image has changed since the run began; start a new run", picture.file);
  }
  return encoded;
}

} // namespace assay::image
