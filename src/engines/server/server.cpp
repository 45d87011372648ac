#include "engines/server/server.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "engines/common/client.hpp"
#include "engines/common/reply_limits.hpp"
#include "engines/common/wire.hpp"
#include "engines/load/generator.hpp"
#include "engines/process/launch.hpp"
#include "system/family.hpp"

#include <csignal>

namespace assay::engine {

namespace {

constexpr Seconds k_health_timeout{5};
constexpr std::array k_wire_actions{Action::generate, Action::tokenize, Action::detokenize,
                                    Action::render,   Action::embed,    Action::operate};

/// A dying engine closes its sockets a little before its supervisor has exited.
constexpr Seconds k_crash_latency{0.5};

/// The mirror answers in milliseconds, so a hang is known long before the usual time-out. A search may meet
/// the same hang many times.
constexpr Seconds k_least_mirror_timeout{10};
constexpr Seconds k_mirror_liveness_timeout{2};

bool has_hung_reply(const std::vector<Reply>& replies) {
  return std::ranges::count(replies, Outcome::hung, &Reply::outcome) > 0;
}

} // namespace

Server::Server(ArmState& state, fs::path log)
    : m_state(state), m_log(std::move(log)), m_url(state.arm.spec.url) {
  if (state.arm.spec.launched()) {
    const int port = free_port();
    ArmSpec arm = with_port(state.arm.spec, port);
    arm.env.merge(added_variables(state.arm.spec));
    m_url = fmt::format("http://127.0.0.1:{}", port);
    fs::create_directories(m_log.parent_path());
    m_process.emplace(state.directory, ProcessSpec{arm.command, environment_of(arm), fs::absolute(m_log)},
                      arm.stop, state.arm.secrets);
    m_state.log.add_launch(m_log);
  }
}

/// A hung engine would not end when asked, and on the mirror it has nothing to save.
Server::~Server() {
  if (m_process && m_died && !m_facts.mirror.is_null() && m_state.arm.spec.stop.empty()) {
    for (const pid_t pid : host::family_of(host::processes(), m_process->pid())) {
      if (pid != m_process->pid()) {
        kill(pid, SIGKILL);
      }
    }
  }
}

bool Server::healthy() {
  return !m_died && !(m_process && m_process->wait_for({}));
}

bool Server::is_unhealthy() const {
  const http::Call call{
      .url = m_url + "/health", .bearer_token = m_state.arm.api_key, .timeout = k_health_timeout};
  const http::Response response = http::perform({call})[0];
  return (response.status == 0 && response.ending != http::Ending::timed_out) || response.status == 502 ||
         response.status == 503;
}

void Server::freeze(bool frozen) {
  if (m_process && std::exchange(m_frozen, frozen) != frozen) {
    for (const pid_t pid : host::family_of(host::processes(), m_process->pid())) {
      kill(pid, frozen ? SIGSTOP : SIGCONT);
    }
  }
}

std::int64_t Server::resident_bytes() const {
  return m_process ? host::family_memory(m_process->pid()).resident : 0;
}

Reply Server::local_reply(const Request& request) {
  if (request.action == Action::pin) {
    return {.inspection = {.reading = pin(*request.arguments.pin)}};
  }
  if (request.action == Action::inspect || request.action == Action::watch) {
    return request.action == Action::inspect ? inspect() : watch();
  }
  if (request.action == Action::describe) {
    return {.inspection = {.facts = m_facts}};
  }
  if (request.action == Action::memory && m_process && m_state.arm.spec.stop.empty()) {
    return {.inspection = {.memory_bytes = host::family_memory(m_process->pid()).own}};
  }
  return {.outcome = Outcome::unsupported};
}

host::Subject Server::subject() const {
  using Kind = host::Subject::Kind;
  if (m_process || is_seen_natively()) {
    return {m_state.arm.spec.stop.empty() ? Kind::tree : Kind::unseen,
            m_process ? m_process->pid() : m_location->engine().pid};
  }
  return {m_facts.identity.route == "container" && m_state.arm.spec.via.empty() ? Kind::unseen
                                                                                : Kind::elsewhere};
}

Reply Server::send_load(const Request& request, Instant deadline) {
  pause_for(request.timing.delay.value_or(Seconds()));
  Reply reply =
      generate_load({m_url, m_state.arm.api_key, *m_state.kind, m_facts, m_cache_salt}, request,
                    std::min<Instant>(deadline, Clock::now() + m_state.rates.timeout_for({request})));
  reply.error = m_state.arm.redact(std::move(reply.error));
  m_died = m_died || reply.died();
  m_left_work = m_left_work || !reply.ok();
  return reply;
}

Seconds Server::timeout_for(const std::vector<Request>& requests) const {
  return m_facts.mirror.is_null() ? m_state.rates.timeout_for(requests)
                                  : m_state.rates.timeout_for(requests, k_least_mirror_timeout);
}

/// An error can leave a server unable to answer again, and the next request is not to blame for that.
void Server::note_hang_after_error(std::vector<Reply>& replies) {
  const auto error = std::ranges::find_if(replies, [](const Reply& reply) {
    return reply.outcome == Outcome::broken || (reply.outcome == Outcome::refused && !reply.declined());
  });
  if (error != replies.end() && !m_facts.mirror.is_null() &&
      (m_died ? has_hung_reply(replies)
              : first_request(Action::generate, false, Clock::now() + k_mirror_liveness_timeout).died())) {
    error->error = "it answers nothing after " + error->trouble();
    error->outcome = Outcome::hung;
  }
}

std::vector<Reply> Server::send(const std::vector<Request>& requests, Instant deadline,
                                std::vector<Exchange>& exchanges) {
  const auto is_late = [&] { return Clock::now() > deadline; };
  std::vector<Reply> replies = requests.at(0).arguments.load
                                   ? std::vector{send_load(requests[0], deadline)}
                                   : exchange(requests, timeout_for(requests), is_late, exchanges);
  if (replies.size() == 1 && replies[0].ok()) {
    m_state.rates.learn(replies[0]);
  }
  // An error beside a request that hung is no sign of a crash.
  const bool hangs = has_hung_reply(replies);
  // A server can outlive the thread that generates, and then only its health route says so.
  for (Reply& reply : replies) {
    if ((reply.outcome == Outcome::broken || (reply.outcome == Outcome::refused && reply.status != 400)) &&
        !hangs && (m_died || is_unhealthy())) {
      reply.error = "it is unhealthy after " + reply.trouble();
      reply.outcome = Outcome::crashed;
      m_died = true;
    }
  }
  note_hang_after_error(replies);
  return replies;
}

std::vector<Reply> Server::exchange(const std::vector<Request>& requests, Seconds timeout,
                                    const std::function<bool()>& give_up, std::vector<Exchange>& exchanges) {
  std::vector<std::optional<WireRequest>> wires;
  std::vector<http::Call> calls;
  for (const Request& request : requests) {
    const bool local = !has(k_wire_actions, request.action);
    if (auto& wire = wires.emplace_back(
            local ? std::nullopt : encode_request(*m_state.kind, request, m_facts, m_cache_salt))) {
      wire->body.update(request.overrides);
      calls.push_back({m_url + wire->path, wire->body.dump(), m_state.arm.api_key,
                       request.timing.delay.value_or(Seconds()), timeout, request.timing.hang_up_after,
                       request.timing.hang_up_after_events});
      calls.back().most_bytes = limits_for(request).bytes;
      if (request.timing.stall) {
        calls.back().first_within =
            *request.timing.stall +
            m_state.rates.timeout_for(
                {{.input = request.input, .constraints = {.tools = request.constraints.tools}}});
        calls.back().most_silence = request.timing.stall;
      }
    }
  }
  const Instant start = Clock::now();
  std::vector<http::Response> responses = http::perform(calls, give_up);

  const bool cut = std::ranges::any_of(responses, [](const http::Response& response) {
    return response.ending == http::Ending::cut_off || response.ending == http::Ending::unreachable;
  });
  const auto exit = m_process ? m_process->wait_for(cut ? k_crash_latency : Seconds()) : std::nullopt;

  std::vector<Reply> replies;
  auto response = responses.begin();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!wires[i]) {
      replies.push_back(local_reply(requests[i]));
      continue;
    }
    response->body = m_state.arm.redact(std::move(response->body));
    Reply& reply = replies.emplace_back(read_reply(*m_state.kind, requests[i], *response));
    reply.wire.path = wires[i]->path;
    reply.wire.body = wires[i]->body.dump();
    reply.sent = response->sent - start;
    if (exit && (!reply.ok() || reply.finish.empty())) {
      reply.outcome = Outcome::crashed;
      reply.error = "it ended with " + describe_exit(*exit);
    }
    m_died = m_died || reply.died();
    m_left_work = m_left_work || reply.outcome == Outcome::abandoned;
    exchanges.push_back({m_state.arm.spec.name, reply.wire.path, reply.wire.body, std::move(*response++)});
  }
  return replies;
}

} // namespace assay::engine
