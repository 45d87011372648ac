#pragma once

#include <string>
#include <string_view>

namespace assay::engine {

/// Reads one HTTP response as it streams, and does only what timing needs: it counts the events that carry
/// output, and keeps the last few for a dialect to read afterwards.
class Scanner {
public:
  /// Returns how many such events these bytes completed.
  int feed(std::string_view bytes);

  /// The connection has ended. Returns the same of a last line that had no break.
  int close();

  int status() const { return m_status; }
  bool is_complete() const { return m_state == State::complete; }
  bool is_garbled() const { return m_state == State::garbled; }

  /// The last lines of the body.
  const std::string& tail() const { return m_tail; }

private:
  enum class State { head, chunk_size, chunk, until_closed, complete, garbled };

  std::string_view read_head(std::string_view bytes);
  std::string_view read_chunk_size(std::string_view bytes);
  int read_body(std::string_view bytes);
  int read_line(std::string_view line);

  State m_state = State::head;
  int m_status = 0;
  bool m_chunked = false;
  bool m_in_extension = false;
  bool m_has_size = false;
  bool m_keeps_tail = false;
  std::size_t m_left = 0;
  std::string m_line;
  std::string m_tail;
};

/// Whether an event of any dialect has text, reasoning or a tool's arguments in it.
bool carries_output(std::string_view event);

} // namespace assay::engine
