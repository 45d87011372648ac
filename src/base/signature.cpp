#include "base/signature.hpp"

#include "base/error.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>

namespace assay {
namespace {

constexpr std::size_t k_largest_file = 65'536;

using Buffer = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Digesting = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

} // namespace

std::optional<SigningKey> SigningKey::parse(std::string_view pem) {
  for (const auto reader : {PEM_read_bio_PrivateKey, PEM_read_bio_PUBKEY}) {
    const Buffer buffer(BIO_new_mem_buf(pem.data(), static_cast<int>(std::min(pem.size(), k_largest_file))),
                        BIO_free);
    const auto no_passphrase = [](char*, int, int, void*) { return -1; };
    const std::shared_ptr<EVP_PKEY> found(
        buffer ? reader(buffer.get(), nullptr, no_passphrase, nullptr) : nullptr, EVP_PKEY_free);
    if (found && EVP_PKEY_get_id(found.get()) == EVP_PKEY_ED25519) {
      SigningKey key;
      key.m_key = found;
      key.m_is_private = reader == PEM_read_bio_PrivateKey;
      return key;
    }
  }
  return std::nullopt;
}

SigningKey SigningKey::read(const fs::path& file, bool must_be_private) {
  const auto key = parse(read_user_file(file, k_largest_file));
  if (!key || (must_be_private && !key->m_is_private)) {
    throw UsageError("{}: not an Ed25519 {} in PEM; `openssl genpkey -algorithm ed25519` makes one",
                     file.string(), must_be_private ? "private key with no passphrase" : "key");
  }
  return *key;
}

std::string SigningKey::public_pem() const {
  const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PUBKEY(buffer.get(), static_cast<EVP_PKEY*>(m_key.get()));
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(buffer.get(), &text));
  return {text, size};
}

std::string SigningKey::sign(std::string_view data) const {
  const Digesting context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(64, '\0');
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, static_cast<EVP_PKEY*>(m_key.get())) !=
          1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size, bytes_of(data),
                     data.size()) != 1) {
    throw Error("the key would not sign");
  }
  return signature;
}

bool SigningKey::has_signed(std::string_view data, std::string_view signature) const {
  const Digesting context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr,
                              static_cast<EVP_PKEY*>(m_key.get())) == 1 &&
         EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(data),
                          data.size()) == 1;
}

} // namespace assay
