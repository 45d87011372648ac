#include "util/compress.hpp"

#include "util/error.hpp"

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

} // namespace assay
