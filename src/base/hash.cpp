#include "base/hash.hpp"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <fstream>
#include <memory>

namespace assay {

namespace {

class Sha256 {
public:
  Sha256() { EVP_DigestInit_ex(m_context.get(), EVP_sha256(), nullptr); }

  void add(std::string_view data) { EVP_DigestUpdate(m_context.get(), data.data(), data.size()); }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(m_context.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> m_context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

} // namespace

std::string sha256(std::string_view data) {
  Sha256 hash;
  hash.add(data);
  return hash.finish();
}

std::string sha256_of_files(const std::vector<fs::path>& paths) {
  Sha256 hash;
  std::string block(1U << 20U, '\0');
  for (const fs::path& path : paths) {
    std::ifstream file(path, std::ios::binary);
    while (file) {
      file.read(block.data(), static_cast<std::streamsize>(block.size()));
      hash.add({block.data(), static_cast<std::size_t>(file.gcount())});
    }
    if (!file.eof()) {
      return {};
    }
  }
  return hash.finish();
}

std::string base64(std::string_view data) {
  std::string text((4 * ((data.size() + 2) / 3)) + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(data.data()),
                              static_cast<int>(data.size())));
  return text;
}

} // namespace assay
