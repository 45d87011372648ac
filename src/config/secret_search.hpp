#pragma once

// These functions recognise secrets by their names and shapes. Sharing does not rely on them alone: see
// config/withholder.hpp.

#include "base/environment.hpp"
#include "base/file.hpp"

namespace assay {

/// A shorter value, such as "EMPTY" or "test", is also an ordinary word of a log or a reply.
constexpr std::size_t k_shortest_masked = 6;

/// A SecretSpan is the place of a secret in a word.
struct SecretSpan {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string name; ///< It has the form of a variable's name, and `names_secret` accepts it.
};

/// Turns a name such as "--hf-token" into "HF_TOKEN".
std::string as_variable(std::string_view name);

/// Returns whether a flag, variable, header or query parameter of this name holds a secret.
bool names_secret(std::string_view name);

/// Returns the secrets in the value of a flag or a variable, in order and without overlap. The whole value is
/// one if `name` is a secret's; otherwise it may be a URL, a header or a script that holds some. `name` may
/// be empty.
std::vector<SecretSpan> secrets_in(std::string_view name, std::string_view value);

/// Returns the secrets in each of a command's words.
std::vector<std::vector<SecretSpan>> secrets_in(const std::vector<std::string>& words);

/// Returns the secrets that a process would inherit with this environment.
std::vector<std::string> inherited_secrets(const Environment& environment);

/// Returns every form in which these secrets may be printed: whole, as each key of a list, and escaped for
/// JSON or a URL. Forms that are too short to tell from ordinary text are left out.
std::vector<std::string> printed_forms(const std::vector<std::string>& secrets);

} // namespace assay
