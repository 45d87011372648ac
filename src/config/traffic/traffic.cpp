#include "config/traffic/traffic.hpp"

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "config/traffic/conversation.hpp"
#include "config/traffic/records.hpp"

#include <ctime>
#include <fstream>
#include <unordered_map>

namespace assay {

namespace {

constexpr std::size_t k_most_requests = 100'000;
constexpr std::size_t k_digest_digits = 20;

std::string digest_of(std::string_view record) {
  return sha256(record).substr(0, k_digest_digits);
}

/// Reads seconds or milliseconds since 1970, or a time as ISO 8601 writes it.
std::optional<double> time_in(const Json& value) {
  constexpr double least_milliseconds = 1e11;
  if (const auto number = value.number()) {
    return *number / (*number > least_milliseconds ? 1000 : 1);
  }
  const std::string text = replace_all(value.text(), " ", "T");
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) {
    return std::nullopt;
  }
  static const Pattern fraction(R"(^\.\d+)");
  const auto digits = fraction.find(rest);
  std::tm zone{};
  strptime(rest + (digits ? digits->captured.size() : 0), "%z", &zone);
  return static_cast<double>(timegm(&parts) - zone.tm_gmtoff) +
         (digits ? *parse_number("0" + digits->captured) : 0);
}

struct Envelope {
  std::optional<ClientRequest> request; ///< It is absent if the record is of a route that generates nothing.
  std::optional<double> time;
  bool is_bare = false;
};

Json parsed(std::string_view text) {
  std::string cause;
  const auto json = Json::parse(text, &cause);
  if (!json) {
    throw UsageError("not JSON: {}", printable(head(cause, 200)));
  }
  return *json;
}

/// Takes a request out of whatever a log wraps it in. Throws UsageError.
Envelope open_record(std::string_view text) {
  const Json record = parsed(text);
  Envelope envelope{.is_bare = protocol_of(record).has_value()};
  if (envelope.is_bare) {
    envelope.request = {*protocol_of(record), record};
    return envelope;
  }
  for (const char* key : {"time", "startedDateTime", "timestamp"}) {
    envelope.time = envelope.time ? envelope.time : time_in(record[key]);
  }
  const Json holder = record["request"].is_object() ? record["request"] : record;
  const std::string path = holder[holder.has("url") ? "url" : "path"].text();
  if (!path.empty() &&
      (!protocol_at(path) || (holder.has("method") && upper(holder["method"].text()) != "POST"))) {
    return envelope;
  }
  for (const Json& place : {holder["body"], holder["params"], holder["postData"]["text"], holder}) {
    const Json body = place.is_string() ? parsed(place.text()) : place;
    if (const auto protocol = protocol_of(body)) {
      envelope.request = {protocol_at(path).value_or(*protocol), body};
      return envelope;
    }
  }
  // Ollama's clients load a model with a request that has no prompt.
  if (path.empty() || !contains(path, "/api/")) {
    throw UsageError(
        R"(expected a request with "messages", "input" or "prompt", alone or as the "body" of a record)");
  }
  return envelope;
}

class Indexer {
public:
  explicit Indexer(Traffic& traffic) : m_traffic(traffic) {}

  void add(const LogRecord& record) {
    const Envelope envelope = open_record(record.text);
    const Request conversation = envelope.request ? conversation_in(*envelope.request) : Request();
    if (!conversation.input.is_chat() && conversation.input.prompt.empty()) {
      const Json first = envelope.request ? envelope.request->body["messages"].at(0) : Json();
      if (!first.is_null()) {
        throw UsageError(R"(each message needs a "role")");
      }
      m_first_other = m_others++ == 0 ? record.line : m_first_other;
      return;
    }
    if (m_traffic.entries.size() == k_most_requests) {
      throw UsageError("more than the limit of {} requests", k_most_requests);
    }
    const auto [shapes, is_new] =
        m_shapes.try_emplace(shapes_of(*envelope.request, conversation), static_cast<int>(m_shapes.size()));
    if (is_new) {
      m_traffic.shapes.push_back(shapes->first);
    }
    const TrafficEntry entry{digest_of(record.text),
                             record.offset,
                             std::ssize(record.text),
                             record.line,
                             envelope.request->protocol,
                             static_cast<int>(bytes_of(conversation)),
                             shapes->second,
                             link(conversation.input),
                             envelope.time};
    m_added.push_back(entry.bytes - (entry.follows ? m_traffic.entries.at(*entry.follows).bytes : 0));
    m_traffic.entries.push_back(entry);
  }

  void finish() {
    if (m_others > 0) {
      m_traffic.left_out.push_back(fmt::format("{} with no text to continue, the first on line {}",
                                               count_of(m_others, "record"), m_first_other));
    }
    if (m_added.empty()) {
      throw UsageError("{}: it holds no request that generates text", m_traffic.path);
    }
    std::ranges::sort(m_added);
    m_traffic.typical_bytes = m_added[m_added.size() / 2];
  }

private:
  /// Returns the latest request that this one extends. Clients rewrite system messages and drop reasoning, so
  /// those do not count.
  std::optional<int> link(const Prompt& prompt) {
    const int index = static_cast<int>(m_traffic.entries.size());
    std::optional<int> follows;
    if (!prompt.is_chat()) {
      const auto [text, last] = std::exchange(m_last_raw, {prompt.prompt, index});
      return !text.empty() && prompt.prompt.starts_with(text) ? std::optional(last) : std::nullopt;
    }
    std::size_t hash = 0;
    for (const Message& message : prompt.messages) {
      if (const auto known = m_conversations.find(hash); hash != 0 && known != m_conversations.end()) {
        follows = known->second;
      }
      if (message.role != "system" && message.role != "developer") {
        hash = std::hash<std::string>()(fmt::format("{} {} {}", hash, message.role, message.content));
      }
    }
    m_conversations[hash] = index;
    return follows;
  }

  Traffic& m_traffic;
  std::map<std::vector<std::string>, int> m_shapes;
  std::unordered_map<std::size_t, int> m_conversations;
  std::pair<std::string, int> m_last_raw;
  std::vector<int> m_added;
  int m_others = 0;
  int m_first_other = 0;
};

} // namespace

ClientRequest Traffic::request(std::size_t index) const {
  return {.protocol = entries.at(index).protocol, .logged = entries[index].digest};
}

std::string Traffic::place(std::size_t index) const {
  const int line = entries.at(index).line;
  return fmt::format("request {}{}", index + 1,
                     std::cmp_equal(line, index + 1) ? "" : fmt::format(" (line {})", line));
}

Traffic read_traffic(const fs::path& path) {
  Traffic traffic{.path = path.string()};
  Indexer indexer(traffic);
  const bool is_whole = for_each_record(path, [&](const LogRecord& record) {
    try {
      indexer.add(record);
    } catch (const UsageError& error) {
      throw UsageError("{}:{}: {}", path.string(), record.line, error.what());
    }
  });
  indexer.finish();
  if (!is_whole) {
    traffic.left_out.emplace_back("the last line, which is cut short");
  }
  traffic.path = fs::absolute(path).string();
  return traffic;
}

bool holds_more_than_prompts(const fs::path& path) {
  bool holds_more = false;
  try {
    for_each_record(path, [&](const LogRecord& record) {
      const Envelope envelope = open_record(record.text);
      const Json body = envelope.request ? envelope.request->body : Json();
      const auto is_plain = [](const Json& message) { return !message.has("tool_calls"); };
      holds_more = holds_more || !envelope.is_bare ||
                   !std::ranges::all_of(body["messages"].items(), is_plain) ||
                   (!body.has("prompt") && envelope.request->protocol != Protocol::chat) ||
                   body.has("tools") || !conversation_in(*envelope.request).constraints.schema.is_null();
    });
  } catch (const UsageError&) {
    // The reader that is chosen reports the fault.
    return holds_more;
  }
  return holds_more;
}

Json read_body(const Traffic& traffic, const TrafficEntry& entry) {
  std::string text(static_cast<std::size_t>(entry.size), '\0');
  std::ifstream(traffic.path, std::ios::binary).seekg(entry.offset).read(text.data(), entry.size);
  if (digest_of(text) != entry.digest) {
    throw Error("{}:{}: the request log is gone, or has changed since the run began", traffic.path,
                entry.line);
  }
  return open_record(text).request.value().body;
}

void keep_times(Traffic& traffic) {
  const auto untimed =
      std::ranges::find_if(traffic.entries, [](const TrafficEntry& entry) { return !entry.time; });
  if (untimed != traffic.entries.end()) {
    throw UsageError("{}:{}: this request has no time; HAR files and those of `assay capture` have times",
                     traffic.path, untimed->line);
  }
  traffic.keeps_times = true;
}

} // namespace assay
