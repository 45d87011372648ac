// The least that a client can do: it keeps streams open to paced_server, reads the clock at each read, and
// parses nothing.
//
// usage: bare_reader PORT STREAMS REQUESTS TOKENS

#include <arpa/inet.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

struct Stream {
  Clock::time_point sent;
  int reads = 0;
};

int run(int port, int streams, int requests, const std::string& tokens) {
  const std::string body = R"({"model":"m","stream":true,"max_tokens":)" + tokens + "}";
  const std::string request =
      "POST /v1/chat/completions HTTP/1.1\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
      body;
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int queue = epoll_create1(0);
  std::map<int, Stream> open;
  std::vector<double> first_tokens;
  std::array<char, 65536> buffer;
  std::array<epoll_event, 256> ready;
  while (requests > 0 || !open.empty()) {
    for (; requests > 0 && std::ssize(open) < streams; --requests) {
      const int connection = socket(AF_INET, SOCK_STREAM, 0);
      epoll_event interest{EPOLLIN, {.fd = connection}};
      if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        return 1;
      }
      open[connection] = {Clock::now()};
      send(connection, request.data(), request.size(), 0);
      epoll_ctl(queue, EPOLL_CTL_ADD, connection, &interest);
    }
    for (int i = epoll_wait(queue, ready.data(), ready.size(), -1) - 1; i >= 0; --i) {
      const int connection = ready[i].data.fd;
      const ssize_t count = read(connection, buffer.data(), buffer.size());
      const Clock::time_point now = Clock::now();
      // The first read is the headers.
      if (Stream& stream = open[connection]; ++stream.reads == 2) {
        first_tokens.push_back(std::chrono::duration<double, std::milli>(now - stream.sent).count());
      }
      if (count <= 0 || std::string_view(buffer.data(), count).ends_with("\r\n0\r\n\r\n")) {
        open.erase(connection);
        close(connection);
      }
    }
  }
  std::ranges::sort(first_tokens);
  std::printf("[%f, %f]\n", first_tokens.at(first_tokens.size() / 2),
              first_tokens.at(first_tokens.size() * 99 / 100));
  return 0;
}

} // namespace

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::fputs("usage: bare_reader PORT STREAMS REQUESTS TOKENS\n", stderr);
    return 2;
  }
  return run(std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]), argv[4]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bare_reader: %s\n", error.what());
  return 2;
}
