#pragma once

#include "base/time.hpp"

#include <sys/socket.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct ssl_st;
struct ssl_ctx_st;

namespace assay::engine {

/// This holds a server's address, so that it is looked up only once.
struct ServerAddress {
  /// Chooses the first of the host's addresses that accepts a connection. Throws Error.
  explicit ServerAddress(const std::string& url);

  std::string authority; ///< This goes in the Host header.
  std::string host;
  std::string root; ///< This path comes before every route.
  sockaddr_storage address{};
  socklen_t address_size = 0;
  std::shared_ptr<ssl_ctx_st> tls;
};

/// A Connection is one socket that never blocks.
///
/// The load generator uses it in place of system/http.hpp, because libcurl can say only when it read bytes,
/// and not when the kernel received them. In docs/bench.md this client takes 13.3 µs of CPU a token,
/// against 10.4 µs for a reader that parses nothing, and times a first token that is due at 50 ms as 50.19 ms
/// at p99.
class Connection {
public:
  enum class Need { nothing, reading, writing, failed };

  /// Begins to connect. Throws Error if this process can have no more sockets.
  explicit Connection(const ServerAddress& server);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  int socket() const { return m_socket; }

  /// Goes on connecting, once the socket is ready for what was last needed.
  Need establish();

  /// Sends what it can of `bytes`, and removes that from them.
  Need send(std::string_view& bytes);

  struct Received {
    std::size_t bytes = 0;
    bool ended = false;
    std::optional<Seconds> age; ///< The kernel got the last byte this long ago, if it says.
  };
  Received receive(std::span<char> buffer);

  /// Returns whether TLS has buffered bytes, which polling the socket would not show.
  bool has_more() const;

  const std::string& error() const { return m_error; }

private:
  Need tls_need(int result);

  int m_socket;
  ssl_st* m_tls = nullptr;
  std::string m_error;
};

} // namespace assay::engine
