#pragma once

#include "base/file.hpp"
#include <memory>

namespace assay {

/// An Ed25519 key. Its signatures are deterministic, and `openssl pkeyutl -rawin` can verify them.
class SigningKey {
public:
  /// Parses a PEM public key, or a private key with no passphrase. Returns nothing for anything else.
  static std::optional<SigningKey> parse(std::string_view pem);

  /// Throws UsageError, naming the file.
  static SigningKey read(const fs::path& file, bool must_be_private);

  std::string public_pem() const;
  std::string sign(std::string_view data) const;
  bool has_signed(std::string_view data, std::string_view signature) const;

private:
  std::shared_ptr<void> m_key;
  bool m_is_private = false;
};

} // namespace assay
