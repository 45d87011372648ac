#include "system/http.hpp"

#include "base/interrupt.hpp"
#include "base/time.hpp"
#include "base/units.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <utility>

namespace assay::http {

namespace {

constexpr Seconds k_poll_interval{0.2};

class Transfer {
public:
  Transfer(CURLM* multi, const Call& call, Instant start)
      : m_multi(multi), m_call(call), m_due(start + call.delay) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    release();
    curl_slist_free_all(m_headers);
  }

  bool finished() const { return m_finished; }
  bool owns(const CURL* easy) const { return m_easy == easy; }
  Response take_response() { return std::move(m_response); }

  /// Returns when `handle_due` must next send it, hang it up or time it out.
  Instant due() const {
    const bool begun = !m_response.arrivals.empty();
    const auto timeout = begun ? m_call.most_silence : m_call.first_within;
    const Instant heard = m_response.sent + (begun ? m_response.arrivals.back().at : Seconds());
    return m_easy != nullptr && timeout ? std::min(m_due, heard + *timeout) : m_due;
  }

  void handle_due() {
    if (m_easy == nullptr) {
      send();
    } else if (m_call.hang_up_after) {
      finish(Ending::hung_up, "");
    } else {
      time_out();
    }
  }

  void time_out() { finish(Ending::timed_out, "no complete reply in " + format_duration(age())); }

  void complete(CURLcode code) {
    if (code == CURLE_OK) {
      finish(Ending::complete, "");
    } else if (m_response.ending == Ending::too_large) {
      finish(Ending::too_large, "the reply grew past " +
                                    format_bytes(static_cast<std::int64_t>(m_call.most_bytes)) +
                                    ", far more than was asked for");
    } else if (m_response.ending == Ending::hung_up) {
      finish(Ending::hung_up, "");
    } else {
      finish(m_connected ? Ending::cut_off : Ending::unreachable, curl_easy_strerror(code));
    }
  }

private:
  Seconds age() const { return Clock::now() - m_response.sent; }

  void send() {
    m_easy = curl_easy_init();
    curl_easy_setopt(m_easy, CURLOPT_URL, m_call.url.c_str());
    curl_easy_setopt(m_easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(m_easy, CURLOPT_NOPROXY, "localhost,127.0.0.1,::1");
    // OpenSSL reads this variable by itself, but libcurl does not.
    if (const char* authorities = std::getenv("SSL_CERT_FILE")) {
      curl_easy_setopt(m_easy, CURLOPT_CAINFO, authorities);
    }
    curl_easy_setopt(m_easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(m_easy, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(m_easy, CURLOPT_WRITEFUNCTION, &Transfer::on_bytes);
    curl_easy_setopt(m_easy, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(m_easy, CURLOPT_PREREQFUNCTION, &Transfer::on_connected);
    curl_easy_setopt(m_easy, CURLOPT_PREREQDATA, this);
    if (m_call.body) {
      curl_easy_setopt(m_easy, CURLOPT_POSTFIELDS, m_call.body->c_str());
      m_headers = curl_slist_append(m_headers, "Content-Type: application/json");
      m_headers = curl_slist_append(m_headers, "Expect:");
    }
    if (!m_call.bearer_token.empty()) {
      m_headers = curl_slist_append(m_headers, ("Authorization: Bearer " + m_call.bearer_token).c_str());
    }
    curl_easy_setopt(m_easy, CURLOPT_HTTPHEADER, m_headers);
    m_response.sent = Clock::now();
    m_due = m_response.sent + m_call.hang_up_after.value_or(m_call.timeout);
    curl_multi_add_handle(m_multi, m_easy);
  }

  void finish(Ending ending, std::string error) {
    long status = 0;
    if (m_easy != nullptr) {
      curl_easy_getinfo(m_easy, CURLINFO_RESPONSE_CODE, &status);
      m_response.elapsed = age();
    }
    m_response.status = static_cast<int>(status);
    m_response.ending = ending;
    m_response.error = std::move(error);
    m_finished = true;
    release();
  }

  void release() {
    if (m_easy != nullptr) {
      curl_multi_remove_handle(m_multi, m_easy);
      curl_easy_cleanup(std::exchange(m_easy, nullptr));
    }
  }

  /// The clock restarts here, so that connecting is not counted against the engine.
  static int on_connected(void* self, char* /*remote*/, char* /*local*/, int /*remote_port*/,
                          int /*local_port*/) {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.m_connected = true;
    transfer.m_response.sent = Clock::now();
    return CURL_PREREQFUNC_OK;
  }

  static std::size_t on_bytes(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    return static_cast<Transfer*>(self)->receive({data, size}) ? size : 0;
  }

  bool receive(std::string_view bytes) {
    const Seconds at = age();
    if (m_response.body.size() + bytes.size() > m_call.most_bytes) {
      m_response.ending = Ending::too_large;
      return false;
    }
    const std::size_t old_size = m_response.body.size();
    m_response.body += bytes;
    m_response.arrivals.push_back({m_response.body.size(), at});
    if (m_call.hang_up_after_lines) {
      for (std::size_t i = std::max<std::size_t>(old_size, 1); i < m_response.body.size(); ++i) {
        m_lines += m_response.body[i] == '\n' && m_response.body[i - 1] != '\n' ? 1 : 0;
      }
      if (m_lines >= *m_call.hang_up_after_lines) {
        m_response.ending = Ending::hung_up;
        return false;
      }
    }
    return true;
  }

  CURLM* m_multi;
  const Call& m_call;
  Instant m_due;
  CURL* m_easy = nullptr;
  curl_slist* m_headers = nullptr;
  Response m_response;
  int m_lines = 0;
  bool m_connected = false;
  bool m_finished = false;
};

void collect_completed(CURLM* multi, std::deque<Transfer>& transfers) {
  int queued = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi, &queued)) {
    const auto owner =
        std::ranges::find_if(transfers, [&](const Transfer& t) { return t.owns(message->easy_handle); });
    owner->complete(message->data.result);
  }
}

} // namespace

std::vector<Response> perform(const std::vector<Call>& calls, const std::function<bool()>& give_up) {
  const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi(curl_multi_init(), curl_multi_cleanup);
  const Instant start = Clock::now();
  std::deque<Transfer> transfers;
  for (const Call& call : calls) {
    transfers.emplace_back(multi.get(), call, start);
  }

  Instant next_poll = start + k_poll_interval;
  while (!std::ranges::all_of(transfers, &Transfer::finished)) {
    throw_if_interrupted();
    bool abandoned = false;
    if (Clock::now() >= next_poll) {
      abandoned = give_up && give_up();
      next_poll = Clock::now() + k_poll_interval;
    }
    Instant wake = next_poll;
    for (Transfer& transfer : transfers) {
      if (!transfer.finished() && abandoned) {
        transfer.time_out();
      } else if (!transfer.finished() && Clock::now() >= transfer.due()) {
        transfer.handle_due();
      }
      wake = transfer.finished() ? wake : std::min(wake, transfer.due());
    }
    int running = 0;
    curl_multi_perform(multi.get(), &running);
    collect_completed(multi.get(), transfers);
    if (!std::ranges::all_of(transfers, &Transfer::finished)) {
      const double wait = std::max(0.0, std::ceil(Seconds(wake - Clock::now()).count() * 1000));
      curl_multi_poll(multi.get(), nullptr, 0, static_cast<int>(wait), nullptr);
    }
  }

  std::vector<Response> responses;
  std::ranges::transform(transfers, std::back_inserter(responses), &Transfer::take_response);
  return responses;
}

} // namespace assay::http
