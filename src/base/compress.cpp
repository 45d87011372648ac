#include "base/compress.hpp"

#include "base/error.hpp"

#include <zstd.h>

namespace assay {

std::string compress(std::string_view data) {
  std::string frame(ZSTD_compressBound(data.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), data.data(), data.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) {
    throw Error("cannot compress: {}", ZSTD_getErrorName(size));
  }
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame) {
  constexpr unsigned long long max_bytes = 1ULL << 30U;
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  std::string data(size > max_bytes ? 0 : size, '\0');
  if (ZSTD_decompress(data.data(), data.size(), frame.data(), frame.size()) != size) {
    throw Error("a stored body is damaged");
  }
  return data;
}

} // namespace assay
