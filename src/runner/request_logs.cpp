#include "runner/request_logs.hpp"

#include "base/hash.hpp"
#include "config/traffic/conversation.hpp"
#include "oracle/mirror/prompt.hpp"

namespace assay::runner {

RequestLogs::RequestLogs(const Plan& plan) {
  for (const Item& item : plan.items) {
    for (std::size_t i = 0; item.traffic && i < item.traffic->entries.size(); ++i) {
      const TrafficEntry& entry = item.traffic->entries[i];
      m_entries.try_emplace(entry.digest, &*item.traffic, &entry);
    }
  }
}

ClientRequest RequestLogs::read(ClientRequest client) const {
  if (!client.logged.empty()) {
    const auto& [traffic, entry] = m_entries.at(client.logged);
    client.body = read_body(*traffic, *entry);
  }
  client.body = opened_body(client);
  return client;
}

Probe RequestLogs::filled_in(Probe probe) const {
  for (Wave& wave : probe.waves) {
    for (Request& request : wave.requests) {
      if (request.arguments.load) {
        std::vector<ClientRequest>& clients = request.arguments.load->clients;
        std::ranges::transform(clients, clients.begin(), [&](const ClientRequest& own) { return read(own); });
      }
      if (!request.client) {
        continue;
      }
      request.client = read(*request.client);
      Request conversation = conversation_in(*request.client);
      request.input = std::move(conversation.input);
      request.constraints.tools = conversation.constraints.tools;
      if (request.action == Action::generate) {
        request.route = conversation.route;
        request.stream = conversation.stream;
      }
      if (request.client->is_converted) {
        request.client.reset();
      }
    }
  }
  return probe;
}

void shorten(Reply& reply) {
  reply = {.outcome = reply.outcome,
           .status = reply.status,
           .error = reply.error,
           .text = reply.text.empty() ? "" : sha256(oracle::without_dates(reply.text)),
           .usage = {.prompt_tokens = reply.usage.prompt_tokens},
           .wire = {reply.wire.path},
           .elapsed = reply.elapsed};
}

} // namespace assay::runner
