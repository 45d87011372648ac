#pragma once

#include "base/json.hpp"
#include "base/utf8.hpp"
#include "faults.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

namespace assay::fake {

/// Turns the bytes of tokens into valid text. It holds back part of a character, and whatever may begin a
/// stop string.
class TextStream {
public:
  /// `stop` is the request's option: one string, or a list.
  TextStream(const Json& stop, const Faults& faults) : m_faults(faults) {
    const bool is_one = stop.is_string() && !faults[Fault::stop_must_be_a_list];
    for (const Json& entry : is_one ? std::vector<Json>(1, stop) : stop.items()) {
      if (!faults[Fault::ignores_stop] && (m_stops.empty() || !faults[Fault::first_stop_only])) {
        m_stops.push_back(
            entry.text().substr(0, faults[Fault::stops_match_by_their_start] ? 4 : std::string::npos));
      }
    }
  }

  /// Returns the text that can be sent now.
  std::string add(const std::string& bytes, bool is_last) {
    m_held += bytes;
    for (const std::string& stop : m_stops) {
      if (const std::size_t at = m_held.find(stop); at != std::string::npos) {
        m_held.resize(at);
        m_has_stopped = true;
      }
    }
    std::size_t ready = 0;
    const bool flushes = m_has_stopped || (is_last && !m_faults[Fault::held_text_is_lost]);
    while (ready < m_held.size() && (flushes || !must_wait(std::string_view(m_held).substr(ready)))) {
      ++ready;
    }
    std::string text;
    for (const Character& character : characters(std::string_view(m_held).substr(0, ready))) {
      text += character.code ? character.bytes : k_replacement_character;
    }
    m_held.erase(0, ready);
    return text;
  }

  bool has_stopped() const { return m_has_stopped; }

private:
  bool must_wait(std::string_view end) const {
    const auto character_bytes =
        static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(end[0])));
    return (end.size() < character_bytes && !m_faults[Fault::decodes_tokens_alone]) ||
           std::ranges::any_of(m_stops, [&](const std::string& stop) { return stop.starts_with(end); });
  }

  const Faults& m_faults;
  std::vector<std::string> m_stops;
  std::string m_held;
  bool m_has_stopped = false;
};

} // namespace assay::fake
