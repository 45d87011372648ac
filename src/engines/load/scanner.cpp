#include "engines/load/scanner.hpp"

#include "base/pattern.hpp"
#include "base/text.hpp"

#include <array>

namespace assay::engine {

namespace {

constexpr std::size_t k_max_line_bytes = std::size_t{16} << 20U;
constexpr std::size_t k_max_tail_bytes = std::size_t{1} << 20U;
constexpr std::size_t k_max_chunk_bytes = std::size_t{1} << 40U;

constexpr std::array<std::string_view, 7> k_output_keys{
    R"("content")",   R"("text")",     R"("response")", R"("reasoning_content")",
    R"("reasoning")", R"("thinking")", R"("arguments")"};

int hex_digit(char c) {
  const int letter = c | ' ';
  return c >= '0' && c <= '9' ? c - '0' : (letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1);
}

} // namespace

bool carries_output(std::string_view event) {
  for (std::size_t colon = event.find(':'); colon != std::string_view::npos && colon + 3 < event.size();
       colon = event.find(':', colon + 1)) {
    const std::size_t value = colon + (event[colon + 1] == ' ' ? 2 : 1);
    if (event[value] == '"' && event[value + 1] != '"') {
      const std::string_view before = event.substr(0, colon);
      if (std::ranges::any_of(k_output_keys, [&](std::string_view key) { return before.ends_with(key); })) {
        return true;
      }
    }
  }
  return false;
}

/// An event with output makes those before it of no more use, unless one was an error.
int Scanner::read_line(std::string_view line) {
  if (line.size() < 2) {
    return 0;
  }
  const bool output = m_status == 200 && carries_output(line);
  if (output && !m_keeps_tail) {
    m_tail.clear();
  }
  m_keeps_tail = m_keeps_tail || (!output && contains(line, "error"));
  if (m_tail.size() < k_max_tail_bytes) {
    m_tail.append(line).push_back('\n');
  }
  return output ? 1 : 0;
}

int Scanner::read_body(std::string_view bytes) {
  int events = 0;
  for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    events += read_line(m_line.empty() ? bytes.substr(0, end) : m_line.append(bytes.substr(0, end)));
    m_line.clear();
    bytes.remove_prefix(end + 1);
  }
  m_state = m_line.append(bytes).size() > k_max_line_bytes ? State::garbled : m_state;
  return events;
}

std::string_view Scanner::read_head(std::string_view bytes) {
  static const Pattern status(R"(\AHTTP/1\.[01] (\d{3}))");
  static const Pattern chunked(R"((?i)^transfer-encoding:.*chunked)");
  static const Pattern length(R"((?i)^content-length:\s*(\d{1,12}))");
  const std::size_t before = m_line.size();
  const std::size_t end = m_line.append(bytes).find("\r\n\r\n", before - std::min<std::size_t>(before, 3));
  if (end == std::string::npos) {
    m_state = m_line.size() > k_max_line_bytes ? State::garbled : m_state;
    return {};
  }
  const std::string head = m_line.substr(0, end);
  m_line.clear();
  const auto code = status.find(head);
  const auto size = length.find(head);
  m_status = code ? std::stoi(code->captured) : 0;
  m_chunked = chunked.is_in(head);
  m_left = size && !m_chunked ? std::stoull(size->captured) : 0;
  m_state = m_chunked ? State::chunk_size
                      : (!size ? State::until_closed : (m_left > 0 ? State::chunk : State::complete));
  m_state = code ? m_state : State::garbled;
  return bytes.substr(end + 4 - before);
}

std::string_view Scanner::read_chunk_size(std::string_view bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (const int digit = hex_digit(bytes[i]); digit >= 0 && !m_in_extension && m_left < k_max_chunk_bytes) {
      m_left = (16 * m_left) + digit;
      m_has_size = true;
    } else if (bytes[i] == '\n' && m_has_size) {
      m_state = m_left == 0 ? State::complete : State::chunk;
      m_has_size = m_in_extension = false;
      return bytes.substr(i + 1);
    } else if (m_has_size) {
      m_in_extension = true;
    } else if (bytes[i] != '\r' && bytes[i] != '\n') {
      m_state = State::garbled;
      break;
    }
  }
  return {};
}

int Scanner::feed(std::string_view bytes) {
  int events = 0;
  while (!bytes.empty() && !is_complete() && !is_garbled()) {
    if (m_state == State::head || m_state == State::chunk_size) {
      bytes = m_state == State::head ? read_head(bytes) : read_chunk_size(bytes);
      continue;
    }
    const std::string_view part = bytes.substr(0, m_state == State::chunk ? m_left : bytes.size());
    bytes.remove_prefix(part.size());
    m_left -= m_state == State::chunk ? part.size() : 0;
    if (m_state == State::chunk && m_left == 0) {
      m_state = m_chunked ? State::chunk_size : State::complete;
    }
    events += read_body(part);
  }
  return events + (is_complete() ? read_body("\n") : 0);
}

int Scanner::close() {
  if (m_state != State::until_closed) {
    return 0;
  }
  m_state = State::complete;
  return read_body("\n");
}

} // namespace assay::engine
