#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// Overwrites secrets in a stream with as many asterisks, so that offsets into the stream stay valid.
class Masker {
public:
  /// `forms` are the exact texts to mask, and none is empty.
  explicit Masker(std::vector<std::string> forms) : m_forms(std::move(forms)) {}

  /// Takes the next bytes, and returns those that can be written now. An end that may be the start of a
  /// secret is held back.
  std::string feed(std::string_view bytes);

  /// Returns what was held back, once the stream has ended. A secret that was cut short is masked too, if
  /// enough of it is there to tell it from ordinary text.
  std::string finish();

private:
  std::vector<std::string> m_forms;
  std::string m_held;
  std::string m_held_masked;
};

/// Returns `text` with each of `forms` masked.
std::string masked(std::string text, const std::vector<std::string>& forms);

} // namespace assay
