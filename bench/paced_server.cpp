// An OpenAI-compatible server with no model, whose timing is known.
//
// usage: paced_server PORT FIRST_MS GAP_MS
//
// The first token is due FIRST_MS after the kernel got the request, and each other GAP_MS later. With both 0
// it sends as fast as the client reads. GET /lateness tells how late first tokens have been since it was last
// asked, in milliseconds.

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::system_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

struct Stream {
  int socket = 0;
  bool chat = false;
  int sent = 0;
  int tokens = 0;
};

std::string chunk(const std::string& data) {
  std::array<char, 24> size{};
  std::snprintf(size.data(), size.size(), "%zx\r\n", data.size() + 8);
  return size.data() + ("data: " + data + "\n\n\r\n");
}

std::string event(bool chat, const char* text, const char* finish) {
  return chunk(
      std::string(
          R"({"id":"cmpl-0","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,)") +
      (chat ? R"("delta":{"content":")" : R"("text":")") + text + (chat ? "\"}" : "\"") +
      R"(,"finish_reason":)" + finish + "}]}");
}

void send_all(int socket, std::string_view bytes) {
  for (ssize_t sent = 0;
       !bytes.empty() && (sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL)) > 0;) {
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

/// The number after the first of these that the text has, or else 0.
int number_after(const std::string& text, std::initializer_list<std::string_view> openings) {
  for (const std::string_view opening : openings) {
    if (const std::size_t found = text.find(opening); found != std::string::npos) {
      return static_cast<int>(std::strtol(&text[found + opening.size()], nullptr, 10));
    }
  }
  return 0;
}

class Server {
public:
  Server(int port, Milliseconds first, Milliseconds gap)
      : m_first(std::chrono::duration_cast<Clock::duration>(first)),
        m_gap(std::chrono::duration_cast<Clock::duration>(gap)) {
    const int on = 1;
    setsockopt(m_listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(m_listener, SOL_SOCKET, SO_TIMESTAMP, &on, sizeof on);
    setsockopt(m_listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (bind(m_listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(m_listener, SOMAXCONN) != 0) {
      std::perror("paced_server");
      std::exit(1);
    }
    watch(m_listener);
  }

  [[noreturn]] void run() {
    while (true) {
      const auto wait = m_due.empty() ? std::chrono::seconds(1)
                                      : std::max(Clock::duration(), m_due.begin()->first - Clock::now());
      const timespec limit{wait / std::chrono::seconds(1),
                           wait % std::chrono::seconds(1) / std::chrono::nanoseconds(1)};
      pollfd queue{m_queue, POLLIN};
      ppoll(&queue, 1, &limit, nullptr);
      while (!m_due.empty() && m_due.begin()->first <= Clock::now()) {
        auto next = m_due.extract(m_due.begin());
        advance(next.key(), next.mapped());
      }
      if (epoll_event ready{}; epoll_wait(m_queue, &ready, 1, 0) == 1) {
        ready.data.fd == m_listener ? watch(accept(m_listener, nullptr, nullptr)) : receive(ready.data.fd);
      }
    }
  }

private:
  void watch(int socket) const {
    epoll_event interest{EPOLLIN, {.fd = socket}};
    epoll_ctl(m_queue, EPOLL_CTL_ADD, socket, &interest);
  }

  void receive(int socket) {
    std::array<char, 65536> buffer;
    alignas(cmsghdr) std::array<char, 64> control{};
    iovec target{buffer.data(), buffer.size()};
    msghdr message{
        .msg_iov = &target, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    const ssize_t count = recvmsg(socket, &message, 0);
    if (count <= 0) {
      std::erase_if(m_due, [&](const auto& entry) { return entry.second.socket == socket; });
      m_requests.erase(socket);
      close(socket);
      return;
    }
    Clock::time_point arrived = Clock::now();
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
      timeval stamp{};
      std::memcpy(&stamp, CMSG_DATA(header), sizeof stamp);
      arrived =
          Clock::time_point(std::chrono::seconds(stamp.tv_sec) + std::chrono::microseconds(stamp.tv_usec));
    }
    std::string& request = m_requests[socket].append(buffer.data(), static_cast<std::size_t>(count));
    const std::size_t head = request.find("\r\n\r\n");
    if (head != std::string::npos &&
        request.size() >= head + 4 + number_after(request, {"Content-Length:", "content-length:"})) {
      answer(socket, request, arrived);
      request.clear();
    }
  }

  std::string lateness() {
    std::ranges::sort(m_lateness);
    const auto at = [&](std::size_t percent) {
      return std::to_string(m_lateness.empty() ? 0 : m_lateness[m_lateness.size() * percent / 100]);
    };
    std::string body = R"({"p50":)" + at(50) + R"(,"p99":)" + at(99) + "}";
    m_lateness.clear();
    return body;
  }

  void answer(int socket, const std::string& request, Clock::time_point arrived) {
    const bool generates = request.starts_with("POST /v1/") && request.find("\"model\"") != std::string::npos;
    if (generates && request.find("\"stream\":false") == std::string::npos) {
      send_all(socket,
               "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
      const int tokens = number_after(request, {"\"max_tokens\":", "\"max_completion_tokens\":"});
      m_due.emplace(arrived + m_first,
                    Stream{socket, request.starts_with("POST /v1/chat"), 0, std::max(tokens, 1)});
      return;
    }
    std::string body = R"({"data":[{"id":"m"}]})";
    if (generates) {
      body =
          R"({"id":"0","created":1,"choices":[{"index":0,"text":" a","message":{"content":" a"},"finish_reason":"length"}]})";
    } else if (request.starts_with("GET /lateness")) {
      body = lateness();
    }
    send_all(socket, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " +
                         std::to_string(body.size()) + "\r\n\r\n" + body);
  }

  void advance(Clock::time_point due, Stream stream) {
    constexpr int burst = 256;
    static const std::array tokens{event(false, " word", "null"), event(true, " word", "null")};
    if (stream.sent == 0) {
      m_lateness.push_back(Milliseconds(Clock::now() - due).count());
    }
    std::string bytes;
    for (int i = 0; i < (m_gap == Clock::duration() ? burst : 1) && stream.sent < stream.tokens;
         ++i, ++stream.sent) {
      bytes += tokens.at(stream.chat ? 1 : 0);
    }
    if (stream.sent == stream.tokens) {
      bytes += event(stream.chat, "", "\"length\"");
      bytes += chunk(
          R"({"id":"cmpl-0","object":"chat.completion.chunk","created":1,"choices":[],"usage":{"prompt_tokens":32,"completion_tokens":)" +
          std::to_string(stream.tokens) + R"(,"total_tokens":)" + std::to_string(stream.tokens + 32) + "}}");
      bytes += chunk("[DONE]") + "0\r\n\r\n";
    } else {
      m_due.emplace(due + m_gap, stream);
    }
    send_all(stream.socket, bytes);
  }

  Clock::duration m_first;
  Clock::duration m_gap;
  int m_listener = socket(AF_INET, SOCK_STREAM, 0);
  int m_queue = epoll_create1(0);
  std::map<int, std::string> m_requests;
  std::multimap<Clock::time_point, Stream> m_due;
  std::vector<double> m_lateness;
};

} // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::fputs("usage: paced_server PORT FIRST_MS GAP_MS\n", stderr);
    return 2;
  }
  Server(std::stoi(argv[1]), Milliseconds(std::stod(argv[2])), Milliseconds(std::stod(argv[3]))).run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "paced_server: %s\n", error.what());
  return 2;
}
