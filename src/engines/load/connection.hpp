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

/// A server's address, looked up once.
struct ServerAddress {
  /// Of the addresses that its name has, the first that takes a connection. Throws Error.
  explicit ServerAddress(const std::string& url);

  std::string authority; ///< For the Host header.
  std::string host;
  std::string root; ///< The path that comes before every route.
  sockaddr_storage address{};
  socklen_t address_size = 0;
  std::shared_ptr<ssl_ctx_st> tls;
};

/// One socket that never blocks. libcurl cannot say when bytes arrived, only when it got round to them, so
/// loads do without it.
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
    std::optional<Seconds> age; ///< Since the kernel got the last of them, where it says.
  };
  Received receive(std::span<char> buffer);

  /// Whether bytes may be waiting that the socket will not announce.
  bool has_more() const;

  const std::string& error() const { return m_error; }

private:
  Need tls_need(int result);

  int m_socket;
  ssl_st* m_tls = nullptr;
  std::string m_error;
};

} // namespace assay::engine
