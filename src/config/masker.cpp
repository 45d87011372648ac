#include "config/masker.hpp"

#include "config/secret_search.hpp"

#include <algorithm>
#include <utility>

namespace assay {

namespace {

/// Searches `original` and writes to `copy`, so that secrets which overlap are all found.
void overwrite(std::string_view original, const std::vector<std::string>& forms, std::string& copy) {
  for (const std::string& form : forms) {
    for (std::size_t at = original.find(form); at != std::string_view::npos;
         at = original.find(form, at + 1)) {
      copy.replace(at, form.size(), form.size(), '*');
    }
  }
}

/// Returns the length of the longest end of `text` that is the start, but not the whole, of one of `forms`.
std::size_t open_end(std::string_view text, const std::vector<std::string>& forms) {
  std::size_t longest = 0;
  for (const std::string& form : forms) {
    for (std::size_t length = std::min(form.size() - 1, text.size()); length > longest; --length) {
      if (text.ends_with(std::string_view(form).substr(0, length))) {
        longest = length;
      }
    }
  }
  return longest;
}

} // namespace

std::string Masker::feed(std::string_view bytes) {
  m_held += bytes;
  m_held_masked += bytes;
  overwrite(m_held, m_forms, m_held_masked);
  const std::size_t ready = m_held.size() - open_end(m_held, m_forms);
  std::string result = m_held_masked.substr(0, ready);
  m_held.erase(0, ready);
  m_held_masked.erase(0, ready);
  return result;
}

std::string Masker::finish() {
  if (m_held.size() >= k_shortest_masked) {
    m_held_masked.assign(m_held.size(), '*');
  }
  m_held.clear();
  return std::exchange(m_held_masked, {});
}

std::string masked(std::string text, const std::vector<std::string>& forms) {
  if (std::ranges::any_of(forms,
                          [&](const std::string& form) { return text.find(form) != std::string::npos; })) {
    overwrite(std::string(text), forms, text);
  }
  return text;
}

} // namespace assay
