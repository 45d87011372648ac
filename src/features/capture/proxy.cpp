#include "features/capture/proxy.hpp"

#include "base/error.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <iostream>

namespace assay::features {

namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using Tcp = asio::ip::tcp;
using Failure = boost::system::error_code;

constexpr std::size_t k_relay_bytes = std::size_t{1} << 16U;
constexpr std::uint32_t k_largest_header = 1U << 20U;
/// A log's reader takes no larger record.
constexpr std::uint64_t k_largest_body = std::uint64_t{31} << 20U;

using Keep = std::function<void(std::string target, std::string body)>;

/// Finds the requests in a copy of what a client sends. It gives up on a connection that is not HTTP/1.
class RequestTap {
public:
  explicit RequestTap(const Keep& keep) : m_keep(keep) { begin(); }

  void feed(std::string_view bytes) {
    std::string_view rest = m_parser ? std::string_view(m_unparsed.append(bytes)) : "";
    for (Failure failure; !rest.empty() && !failure;) {
      rest.remove_prefix(m_parser->put(asio::buffer(rest), failure));
      if (failure && failure != beast::http::error::need_more) {
        m_keep(m_parser->get().target(), "");
        m_parser.reset();
      } else if (m_parser->is_done()) {
        auto& request = m_parser->get();
        if (request.method() == beast::http::verb::post) {
          m_keep(request.target(), std::move(request.body()));
        }
        begin();
      }
    }
    m_unparsed = std::string(rest);
  }

private:
  void begin() {
    m_parser.emplace().header_limit(k_largest_header);
    m_parser->body_limit(k_largest_body);
    m_parser->eager(true);
  }

  const Keep& m_keep;
  std::optional<beast::http::request_parser<beast::http::string_body>> m_parser;
  std::string m_unparsed;
};

/// Joins one client's connection to one of its own with the engine. When either side closes, so does the
/// other, which is how a cancel reaches the engine.
class Relay : public std::enable_shared_from_this<Relay> {
public:
  Relay(Tcp::socket client, const Keep& keep)
      : m_client(std::move(client)), m_engine(m_client.get_executor()), m_tap(keep) {}

  void start(const Tcp::resolver::results_type& addresses) {
    asio::async_connect(m_engine, addresses,
                        [self = shared_from_this()](Failure failure, const Tcp::endpoint&) {
                          if (failure) {
                            std::cerr << "assay: cannot reach the engine: " << failure.message() << '\n';
                            return;
                          }
                          std::ignore = self->m_client.set_option(Tcp::no_delay(true), failure);
                          std::ignore = self->m_engine.set_option(Tcp::no_delay(true), failure);
                          self->pass_on(true);
                          self->pass_on(false);
                        });
  }

private:
  void pass_on(bool is_request) {
    (is_request ? m_client : m_engine)
        .async_read_some(asio::buffer(m_buffers.at(is_request ? 0 : 1)),
                         [self = shared_from_this(), is_request](Failure failure, std::size_t size) {
                           failure ? self->end(is_request) : self->send(is_request, size);
                         });
  }

  /// The bytes go out before they are parsed, so that the engine does not wait for that.
  void send(bool is_request, std::size_t size) {
    const std::string_view bytes(m_buffers.at(is_request ? 0 : 1).data(), size);
    asio::async_write(is_request ? m_engine : m_client, asio::buffer(bytes),
                      [self = shared_from_this(), is_request, bytes](Failure failure, std::size_t) {
                        if (is_request) {
                          self->m_tap.feed(bytes);
                        }
                        failure ? self->end(is_request) : self->pass_on(is_request);
                      });
  }

  /// A client that has only finished sending may still read its reply.
  void end(bool is_request) {
    Failure failure;
    if (is_request) {
      std::ignore = m_engine.shutdown(Tcp::socket::shutdown_send, failure);
    } else {
      std::ignore = m_client.close(failure);
      std::ignore = m_engine.close(failure);
    }
  }

  Tcp::socket m_client;
  Tcp::socket m_engine;
  RequestTap m_tap;
  std::array<std::array<char, k_relay_bytes>, 2> m_buffers{};
};

void accept_next(Tcp::acceptor& acceptor, const Tcp::resolver::results_type& addresses, const Keep& keep) {
  acceptor.async_accept([&](Failure failure, Tcp::socket client) {
    if (!failure) {
      std::make_shared<Relay>(std::move(client), keep)->start(addresses);
    }
    accept_next(acceptor, addresses, keep);
  });
}

} // namespace

void run_proxy(const http::Url& engine, int port, RequestWriter& writer,
               const std::function<void(int)>& listening) {
  asio::io_context io(1);
  std::exception_ptr writing_error;
  // Requests are parsed and written on another thread, so that no stream waits for that.
  asio::thread_pool writing(1);
  const Keep keep = [&](std::string target, std::string body) {
    asio::post(writing, [&, target = std::move(target), body = std::move(body),
                         now = std::chrono::system_clock::now()] {
      try {
        writer.add(now, target, body);
      } catch (const Error&) {
        writing_error = std::current_exception();
        io.stop();
      }
    });
  };
  Failure failure;
  const auto addresses = Tcp::resolver(io).resolve(engine.host, std::to_string(engine.port), failure);
  if (failure) {
    throw UsageError("{}: {}", engine.host, failure.message());
  }
  const auto is_loopback = [](const auto& entry) { return entry.endpoint().address().is_loopback(); };
  if (port == engine.port && std::any_of(addresses.begin(), addresses.end(), is_loopback)) {
    throw UsageError("--port: {} is the engine's own; choose another", port);
  }
  std::optional<Tcp::acceptor> acceptor;
  try {
    acceptor.emplace(io, Tcp::endpoint(asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)));
  } catch (const boost::system::system_error& error) {
    throw UsageError("--port: cannot listen on {}: {}", port, error.code().message());
  }
  asio::signal_set signals(io, SIGINT, SIGTERM, SIGHUP);
  signals.async_wait([&](Failure, int) { io.stop(); });
  accept_next(*acceptor, addresses, keep);
  listening(acceptor->local_endpoint().port());
  io.run();
  writing.join();
  if (writing_error) {
    std::rethrow_exception(writing_error);
  }
}

} // namespace assay::features
