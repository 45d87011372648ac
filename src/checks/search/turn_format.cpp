#include "checks/search/turn_format.hpp"

#include "model/mirror/families.hpp"

namespace assay::checks {

namespace {

std::string_view without_leading_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \n"), text.size()));
}

/// Removes `marker` from the start of `text`, with the white space before it and as much of its own as
/// follows.
bool remove_marker(std::string_view& text, std::string_view marker) {
  marker = without_leading_space(marker);
  const std::string_view rest = without_leading_space(text);
  if (trim(marker).empty() || !rest.starts_with(trim(marker))) {
    return false;
  }
  text = {std::ranges::mismatch(rest, marker).in1, rest.end()};
  return true;
}

} // namespace

std::optional<std::string> after_question(const std::string& prompt) {
  const std::size_t at = prompt.rfind(k_sample_question);
  return at == std::string::npos
             ? std::nullopt
             : std::optional(prompt.substr(at + std::string_view(k_sample_question).size()));
}

TurnFormat::TurnFormat(const model::Mirror& mirror, const SamplePrompts& samples, bool reasons)
    : m_ends(model::known_turn_ends()) {
  m_ends.push_back(mirror.eos);
  m_ends.insert(m_ends.end(), mirror.other_ends.begin(), mirror.other_ends.end());
  learn_header(samples);
  if (reasons) {
    learn_reasoning(samples);
  }
  if (const auto body = body_in(samples.text); body && contains(*body, k_sample_text)) {
    m_before_text = body->substr(0, body->find(k_sample_text));
  }
}

/// The header is what all the samples share, short of a marker that they share only in part.
void TurnFormat::learn_header(const SamplePrompts& samples) {
  constexpr std::size_t anchor_bytes = 5;
  m_header = after_question(samples.text).value_or("");
  m_header.resize(std::min(m_header.find(k_sample_text), m_header.size()));
  std::vector<std::string> others = samples.openings;
  others.insert(others.end(), {samples.call, samples.reasoned_call});
  for (const std::string& prompt : others) {
    // A template may add something to the last message alone, such as a switch for thinking.
    const std::string rest = after_question(prompt).value_or(m_header);
    const std::size_t start = std::min(rest.find(m_header.substr(0, anchor_bytes)), rest.size());
    m_header.erase(std::ranges::mismatch(m_header, rest.substr(start)).in1, m_header.end());
  }
  if (const std::size_t last = m_header.find_last_of("<>");
      last != std::string::npos && m_header[last] == '<') {
    m_header.resize(last);
  }
  for (const auto& [open, close] : model::known_reasoning_markers()) {
    m_header.resize(std::min({m_header.find(open), m_header.find(close), m_header.size()}));
  }
}

void TurnFormat::learn_reasoning(const SamplePrompts& samples) {
  const std::string reasoned = after_header(samples.reasoned_call).value_or("");
  if (const std::size_t at = reasoned.find(k_sample_reasoning); at != std::string::npos) {
    m_open = reasoned.substr(0, at);
    const std::string rest = reasoned.substr(at + std::string_view(k_sample_reasoning).size());
    // What closes the reasoning is all that comes before the plain sample's call.
    const std::string plain = after_header(samples.call).value_or("");
    const auto end_of_call = [](const std::string& text) {
      return text.substr(0, text.find(k_sample_sequel));
    };
    const std::string own = end_of_call(rest);
    const std::string other = end_of_call(plain);
    m_close.assign(own.begin(),
                   std::mismatch(own.rbegin(), own.rend(), other.rbegin(), other.rend()).first.base());
  }
  // A template may drop past reasoning, or write an empty one for the plain call, which hides the markers.
  for (const auto& [open, close] : model::known_reasoning_markers()) {
    const std::size_t closing = reasoned.find(close);
    const std::size_t at = reasoned.find(k_sample_reasoning);
    if (at < closing && closing != std::string::npos && !contains(m_close, close)) {
      const std::size_t start = at + std::string_view(k_sample_reasoning).size();
      m_close = reasoned.substr(start, reasoned.find_first_not_of('\n', closing + close.size()) - start);
    } else if (at == std::string::npos &&
               contains(join(samples.openings, "") + after_header(samples.text).value_or(""),
                        trim(open).substr(1))) {
      m_open = open;
      m_close = close;
    }
  }
}

std::optional<std::string> TurnFormat::after_header(const std::string& prompt) const {
  const auto rest = after_question(prompt);
  const std::size_t at = rest ? rest->find(m_header) : std::string::npos;
  return at == std::string::npos ? std::nullopt : std::optional(rest->substr(at + m_header.size()));
}

ReasoningState TurnFormat::state_after(const std::string& opening) const {
  const std::string extra = after_header(opening).value_or("?");
  if (!has_reasoning()) {
    return ReasoningState::closed;
  }
  if (trim(extra).empty()) {
    return ReasoningState::free;
  }
  return trim(extra) == trim(m_open) ? ReasoningState::opened : ReasoningState::closed;
}

bool TurnFormat::opens_reasoning(std::string_view body) const {
  return remove_marker(body, m_open);
}

std::optional<std::string> TurnFormat::body_in(const std::string& prompt) const {
  const std::string turn = after_header(prompt).value_or("");
  std::string_view body = turn;
  std::string_view rest = body;
  remove_marker(rest, m_open);
  body = remove_marker(rest, m_close) ? rest : body;
  std::size_t end = std::string::npos;
  for (const std::string& marker : m_ends) {
    end = std::min(end, body.find(marker));
  }
  return end < body.rfind(k_sample_sequel) ? std::optional(std::string(body.substr(0, end))) : std::nullopt;
}

} // namespace assay::checks
