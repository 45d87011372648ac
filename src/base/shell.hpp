#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// Splits `text` into words by a shell's rules for quotes, backslashes and a leading `~/`. Nothing else is
/// expanded. Throws UsageError on an open quote, or on an operator such as `|` that would need a shell.
std::vector<std::string> split_words(std::string_view text);

/// Quotes `word` so that a shell reads it back unchanged.
std::string shell_quote(std::string_view word);

std::string join_words(const std::vector<std::string>& words);

} // namespace assay
