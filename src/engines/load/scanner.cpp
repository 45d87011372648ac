#include "engines/load/scanner.hpp"

#include "base/text.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>

#include <array>
#include <limits>
#include <utility>

namespace assay::engine {

namespace {

namespace beast = boost::beast;

constexpr std::size_t k_max_line_bytes = std::size_t{16} << 20U;
constexpr std::size_t k_max_tail_bytes = std::size_t{1} << 20U;

constexpr std::array<std::string_view, 9> k_output_keys{
    R"("content")",  R"("text")",      R"("response")", R"("reasoning_content")", R"("reasoning")",
    R"("thinking")", R"("arguments")", R"("delta")",    R"("partial_json")"};

} // namespace

/// Parses the HTTP framing, and hands the status and the body to its Scanner. It stores no header.
class Scanner::Parser final : public beast::http::basic_parser<false> {
public:
  explicit Parser(Scanner& scanner) : m_scanner(scanner) {
    eager(true);
    header_limit(k_max_line_bytes);
    // The generator bounds the size of the whole reply.
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

private:
  using Text = beast::string_view;
  using Failure = beast::error_code;

  void on_response_impl(int code, Text /*reason*/, int /*version*/, Failure& /*failure*/) override {
    m_code = code;
  }
  void on_header_impl(Failure& /*failure*/) override { m_scanner.m_status = m_code; }

  std::size_t on_body_impl(Text body, Failure& /*failure*/) override {
    m_scanner.read_body({body.data(), body.size()});
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text body, Failure& failure) override {
    return on_body_impl(body, failure);
  }

  void on_finish_impl(Failure& /*failure*/) override { m_scanner.finish(); }

  void on_request_impl(beast::http::verb /*verb*/, Text /*method*/, Text /*target*/, int /*version*/,
                       Failure& /*failure*/) override {}
  void on_field_impl(beast::http::field /*field*/, Text /*name*/, Text /*value*/,
                     Failure& /*failure*/) override {}
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(beast::http::field /*field*/, Text /*name*/, Text /*value*/,
                             Failure& /*failure*/) override {}
#endif
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, Failure& /*failure*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, Failure& /*failure*/) override {}

  Scanner& m_scanner;
  int m_code = 0;
};

Scanner::Scanner() : m_parser(std::make_unique<Parser>(*this)) {}

Scanner::~Scanner() = default;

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

/// An event with output replaces the earlier lines in the tail, unless one of them was an error.
void Scanner::read_line(std::string_view line) {
  if (line.size() < 2) {
    return;
  }
  const bool output = m_status == 200 && carries_output(line);
  if (output && !m_keeps_tail) {
    m_tail.clear();
  }
  m_keeps_tail = m_keeps_tail || (!output && contains(line, "error"));
  if (m_tail.size() < k_max_tail_bytes) {
    m_tail.append(line).push_back('\n');
  }
  m_new_events += output ? 1 : 0;
}

void Scanner::read_body(std::string_view bytes) {
  if (m_state != State::reading) {
    return;
  }
  for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    read_line(m_line.empty() ? bytes.substr(0, end) : m_line.append(bytes.substr(0, end)));
    m_line.clear();
    bytes.remove_prefix(end + 1);
  }
  m_state = m_line.append(bytes).size() > k_max_line_bytes ? State::garbled : m_state;
}

void Scanner::finish() {
  read_body("\n");
  m_state = is_garbled() ? m_state : State::complete;
}

/// Returns the end of `bytes` that the parser cannot take until more has come.
std::string_view Scanner::parse(std::string_view bytes) {
  beast::error_code failure;
  while (!bytes.empty() && !failure && m_state == State::reading) {
    bytes.remove_prefix(m_parser->put(boost::asio::const_buffer(bytes.data(), bytes.size()), failure));
  }
  if (failure && (failure != beast::http::error::need_more || bytes.size() > k_max_line_bytes)) {
    m_state = State::garbled;
  }
  return m_state == State::reading ? bytes : std::string_view();
}

int Scanner::feed(std::string_view bytes) {
  if (m_unparsed.empty()) {
    m_unparsed = parse(bytes);
  } else {
    const std::size_t left = parse(m_unparsed.append(bytes)).size();
    m_unparsed.erase(0, m_unparsed.size() - left);
  }
  return std::exchange(m_new_events, 0);
}

int Scanner::close() {
  if (m_state == State::reading && m_parser->is_header_done() && m_parser->need_eof()) {
    finish();
  }
  return std::exchange(m_new_events, 0);
}

} // namespace assay::engine
