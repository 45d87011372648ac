#include "engines/load/connection.hpp"

#include "base/error.hpp"
#include "system/url.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace assay::engine {

namespace {

constexpr int k_connect_milliseconds = 10'000;

void switch_on(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

} // namespace

ServerAddress::ServerAddress(const std::string& url) {
  const auto parts = http::parse_url(url);
  if (!parts) {
    throw Error("cannot look up {}: it is not a URL", url);
  }
  authority = parts->authority;
  host = parts->host;
  root = parts->path;
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host.c_str(), std::to_string(parts->port).c_str(), &hints, &found);
      failure != 0) {
    throw Error("cannot look up {}: {}", host, gai_strerror(failure));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) {
    std::memcpy(&address, found->ai_addr, address_size = found->ai_addrlen);
    if (found->ai_next == nullptr) {
      break;
    }
    Connection trial(*this);
    pollfd ready{.fd = trial.socket(), .events = POLLOUT};
    if (poll(&ready, 1, k_connect_milliseconds) == 1 && trial.establish() == Connection::Need::nothing) {
      break;
    }
  }
  if (parts->scheme == "https") {
    tls.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
    SSL_CTX_set_default_verify_paths(tls.get());
    SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  }
}

Connection::Connection(const ServerAddress& server)
    : m_socket(::socket(server.address.ss_family, SOCK_STREAM, 0)) {
  if (m_socket < 0) {
    throw Error("cannot open a socket: {}; lower the load, or raise ulimit -n", std::strerror(errno));
  }
  fcntl(m_socket, F_SETFL, O_NONBLOCK);
  switch_on(m_socket, IPPROTO_TCP, TCP_NODELAY);
  switch_on(m_socket, SOL_SOCKET, SO_TIMESTAMP);
  if (connect(m_socket, reinterpret_cast<const sockaddr*>(&server.address), server.address_size) != 0 &&
      errno != EINPROGRESS) {
    m_error = std::strerror(errno);
  }
  if (server.tls) {
    m_tls = SSL_new(server.tls.get());
    SSL_set_fd(m_tls, m_socket);
    SSL_set1_host(m_tls, server.host.c_str());
    SSL_ctrl(m_tls, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             const_cast<char*>(server.host.c_str()));
  }
}

Connection::~Connection() {
  SSL_free(m_tls);
  close(m_socket);
}

Connection::Need Connection::tls_need(int result) {
  const int cause = SSL_get_error(m_tls, result);
  if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE) {
    return cause == SSL_ERROR_WANT_READ ? Need::reading : Need::writing;
  }
  const char* reason = ERR_reason_error_string(ERR_get_error());
  m_error = reason == nullptr ? "the connection ended" : reason;
  ERR_clear_error();
  return Need::failed;
}

Connection::Need Connection::establish() {
  int failure = 0;
  socklen_t size = sizeof failure;
  getsockopt(m_socket, SOL_SOCKET, SO_ERROR, &failure, &size);
  m_error = failure != 0 ? std::strerror(failure) : m_error;
  if (!m_error.empty()) {
    return Need::failed;
  }
  const int result = m_tls == nullptr ? 1 : SSL_connect(m_tls);
  return result == 1 ? Need::nothing : tls_need(result);
}

Connection::Need Connection::send(std::string_view& bytes) {
  const ssize_t sent = m_tls != nullptr ? SSL_write(m_tls, bytes.data(), static_cast<int>(bytes.size()))
                                        : ::send(m_socket, bytes.data(), bytes.size(), 0);
  if (sent > 0) {
    bytes.remove_prefix(static_cast<std::size_t>(sent));
    return bytes.empty() ? Need::nothing : Need::writing;
  }
  if (m_tls != nullptr) {
    return tls_need(static_cast<int>(sent));
  }
  m_error = errno == EAGAIN || errno == EINTR ? "" : std::strerror(errno);
  return m_error.empty() ? Need::writing : Need::failed;
}

Connection::Received Connection::receive(std::span<char> buffer) {
  if (m_tls != nullptr) {
    const int count = SSL_read(m_tls, buffer.data(), static_cast<int>(buffer.size()));
    return {static_cast<std::size_t>(std::max(count, 0)), count <= 0 && tls_need(count) == Need::failed};
  }
  iovec target{buffer.data(), buffer.size()};
  alignas(cmsghdr) std::array<char, 64> control{};
  msghdr message{
      .msg_iov = &target, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t count = recvmsg(m_socket, &message, 0);
  if (count <= 0) {
    return {.ended = count == 0 || (errno != EAGAIN && errno != EINTR)};
  }
  Received received{static_cast<std::size_t>(count)};
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message);
      header != nullptr && header->cmsg_type == SCM_TIMESTAMP) {
    timeval stamp{};
    std::memcpy(&stamp, CMSG_DATA(header), sizeof stamp);
    const auto arrived = std::chrono::seconds(stamp.tv_sec) + std::chrono::microseconds(stamp.tv_usec);
    received.age =
        std::max<Seconds>(Seconds(), std::chrono::system_clock::now().time_since_epoch() - arrived);
  }
  return received;
}

bool Connection::has_more() const {
  return m_tls != nullptr && SSL_pending(m_tls) > 0;
}

} // namespace assay::engine
