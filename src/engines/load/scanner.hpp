#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace assay::engine {

/// A Scanner reads one HTTP response as it streams, and does only what timing needs. It counts the events
/// that carry output, and keeps the last few to be decoded afterwards.
class Scanner {
public:
  Scanner();
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner();

  /// Returns how many events with output these bytes completed.
  int feed(std::string_view bytes);

  /// Takes the end of the connection. Returns 1 if that completes an event with output, and otherwise 0.
  int close();

  int status() const { return m_status; }
  bool is_complete() const { return m_state == State::complete; }
  bool is_garbled() const { return m_state == State::garbled; }

  /// Returns the last lines of the body.
  const std::string& tail() const { return m_tail; }

private:
  class Parser;
  enum class State { reading, complete, garbled };

  std::string_view parse(std::string_view bytes);
  void read_body(std::string_view bytes);
  void read_line(std::string_view line);
  void finish();

  std::unique_ptr<Parser> m_parser;
  State m_state = State::reading;
  int m_status = 0;
  int m_new_events = 0;
  bool m_keeps_tail = false;
  /// The parser takes a header or a chunk's size only whole, so its start waits here.
  std::string m_unparsed;
  std::string m_line;
  std::string m_tail;
};

/// Returns whether an event of any engine holds text, reasoning or a tool's arguments.
bool carries_output(std::string_view event);

} // namespace assay::engine
