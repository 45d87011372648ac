// Sends excerpts of the user's conversations, whole and in order, to each arm's real model.

#include "checks/common/confirmation.hpp"
#include "checks/traffic/reduction.hpp"
#include "checks/traffic/selection.hpp"
#include "config/traffic/conversation.hpp"
#include "generate/prose.hpp"
#include "oracle/invariants.hpp"
#include "oracle/json_schema.hpp"

#include <set>

namespace assay::checks {

namespace {

constexpr const char* k_replies_id = "traffic.replies";
constexpr const char* k_reuse_id = "traffic.cache";
constexpr int k_confirming_tries = 2;
constexpr int k_replacing_tries = 3;
constexpr int k_least_reuse = 64;

using Replies = std::vector<Reply>;

/// A model may get arguments wrong by itself, so they are judged only where the engine promises their schema.
Finding calls_are_valid(const ClientRequest& client, const Reply& reply) {
  for (const ToolCall& call : reply.finish == "length" ? std::vector<ToolCall>() : reply.tool_calls) {
    const auto arguments = Json::parse(call.arguments);
    const auto is_broken = [&](const Json& tool) {
      const Json function = tool["function"].is_object() ? tool["function"] : tool;
      return function["name"].text() == call.name && function["strict"].is_true() &&
             !oracle::satisfies(*arguments, function["parameters"]);
    };
    if (!arguments || std::ranges::any_of(client.body["tools"].items(), is_broken)) {
      return failed("call_broken", "arguments that meet the tool's schema", in_quotes(call.arguments),
                    "The tool-call parser, or the grammar for calls, is wrong.");
    }
  }
  return {};
}

/// Returns every rule that one reply breaks. `other` is the other arm's reply, if there is one.
std::vector<Finding> faults_of(const ClientRequest& client, const Reply& reply, const Reply* other) {
  if (reply.died()) {
    return {oracle::engine_lives({.replies = {reply}})};
  }
  if (!reply.ok()) {
    const bool is_excused = reply.outcome == Outcome::unsupported || (reply.overflowed() && other == nullptr);
    return std::vector(is_excused ? 0 : 1,
                       failed(reply.declined() ? "refused" : "error", "an answer", reply.trouble(),
                              "The server does not serve a request of your client's."));
  }
  Request conversation = conversation_in(client);
  conversation.options = client.body.has("stop") ? Json::object({{"stop", true}}) : Json();
  std::vector<Finding> faults{oracle::meets_its_schema(conversation, reply), calls_are_valid(client, reply)};
  for (const std::string& violation : reply.violations) {
    faults.push_back(oracle::is_well_formed(conversation, {.violations = {violation}}));
  }
  // A model may choose not to call, but then its text does not hold the call.
  if (other != nullptr && !other->tool_calls.empty() && reply.tool_calls.empty() &&
      reply.finish != "length" && contains(reply.text, other->tool_calls[0].name) &&
      reply.text.find_first_of("{<[") != std::string::npos) {
    faults.push_back(failed("call_lost", "a call, as the baseline gives", "the text " + in_quotes(reply.text),
                            "The tool-call parser no longer knows what the model writes."));
  }
  std::erase_if(faults, [](const Finding& finding) { return !finding.fails(); });
  return faults;
}

/// Returns the first fault of the new arm that the baseline lacks. `before` is empty if there is no baseline.
Finding judge_replies(const ClientRequests& requests, const Replies& before, const Replies& after) {
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Reply* other = before.empty() ? nullptr : &before[i];
    const std::vector<Finding> old =
        other == nullptr ? std::vector<Finding>() : faults_of(requests[i], *other, nullptr);
    for (Finding& fault :
         other == nullptr || other->ok() ? faults_of(requests[i], after[i], other) : std::vector<Finding>()) {
      if (std::ranges::none_of(
              old, [&](const Finding& own) { return own.reason == fault.reason && is_repeat(fault, own); })) {
        fault.data.set("turn", i);
        return fault;
      }
    }
  }
  return {};
}

Finding judge_reuse(const ClientRequests& /*requests*/, const Replies& before, const Replies& after) {
  for (std::size_t i = 1; i < before.size(); ++i) {
    const auto old = before[i].usage.cached_tokens;
    const auto now = after[i].usage.cached_tokens;
    // A shorter prompt has less to reuse.
    const int shorter =
        std::max(0, before[i].usage.prompt_tokens.value_or(0) - after[i].usage.prompt_tokens.value_or(0));
    if (old >= k_least_reuse && now && after[i].ok() && 2 * *now < *old - shorter - k_least_reuse) {
      return failed("reuse_lost", fmt::format("{} tokens from the cache, as the baseline reuses", *old),
                    std::to_string(*now),
                    "The cache is off, or the template writes earlier turns differently as the conversation "
                    "grows.")
          .with_data(Json::object({{"turn", i},
                                   {"case", "loses the conversation's prefix"},
                                   {"part", "the cached prefix of its conversation"}}));
    }
  }
  return {};
}

class ReplyCheck {
public:
  using Rule = Finding (*)(const ClientRequests&, const Replies&, const Replies&);

  ReplyCheck(Context& context, Arm arm, std::optional<Arm> base)
      : m_context(context), m_traffic(*context.item().traffic), m_arm(std::move(arm)),
        m_base(std::move(base)), m_random(context.random("traffic")) {}

  /// One arm is asked everything before the other, which takes the fewest launches.
  Task<Rows> run() {
    try {
      co_await ask_first_arm();
      for (Sample& sample : m_samples) {
        m_context.activity = {"sending your requests to " + m_arm.name};
        if (m_base) {
          sample.before = std::exchange(sample.after, {});
          sample.after = co_await send(m_arm.name, sample.requests, "");
        }
        count(sample);
        co_await examine(sample, k_replies_id, judge_replies);
        co_await examine(sample, k_reuse_id, judge_reuse);
        m_context.end_turn();
      }
    } catch (const Unanswered&) {
      if (m_sent.empty()) {
        throw;
      }
    }
    add_summaries();
    co_return m_rows;
  }

private:
  struct Sample {
    Excerpt excerpt;
    ClientRequests requests;
    Replies before;
    Replies after;
  };

  /// With an `opening`, the prompts and the seed are fresh.
  Task<Replies> send(std::string arm, ClientRequests clients, std::string opening) {
    std::vector<Request> requests;
    for (ClientRequest& client : clients) {
      client.opening = opening;
      requests.push_back(
          {.max_tokens = by_depth(m_context.depth(), 32, 96, 512),
           .options = Json::object({{"seed", m_context.plan().seed + (opening.empty() ? 0 : m_tries)}}),
           .client = std::move(client)});
    }
    const Probe probe = Probe::in_turn(arm, requests);
    co_return (co_await m_context.observe(probe)).replies;
  }

  /// Its times decide how many excerpts are sent, so that a recording of it decides the same.
  Task<bool> ask_first_arm() {
    const Seconds allowed = by_depth(m_context.depth(), Seconds(10), Seconds(60), Seconds(600));
    const std::string arm = (m_base ? *m_base : m_arm).name;
    Seconds spent{};
    double bytes = 0;
    for (const Excerpt& excerpt :
         choose_excerpts(m_traffic, by_depth<std::size_t>(m_context.depth(), 8, 48, 400))) {
      const double own = m_traffic.entries[excerpt.back()].bytes;
      if (!m_samples.empty() && (spent > allowed || spent * (own / bytes) > 2 * allowed)) {
        continue;
      }
      if (!m_samples.empty() && m_context.time_left() && *m_context.time_left() < 3 * spent) {
        break;
      }
      m_context.activity = {"sending your requests to " + arm};
      Sample sample{excerpt};
      for (const std::size_t index : excerpt) {
        sample.requests.push_back(co_await recall(m_context, index));
      }
      sample.after = co_await send(arm, sample.requests, "");
      std::ranges::for_each(sample.after, [&](const Reply& reply) { spent += reply.elapsed; });
      bytes += own + k_least_reuse;
      m_samples.push_back(std::move(sample));
    }
    co_return true;
  }

  Task<Finding> judge_afresh(ClientRequests requests, Rule rule, Replies recorded) {
    ++m_tries;
    const std::string opening = random_words(m_random) + " ";
    Replies before = std::move(recorded);
    if (m_base && before.empty()) {
      before = co_await send(m_base->name, requests, opening);
    }
    const Replies after = co_await send(m_arm.name, requests, opening);
    Finding finding = rule(requests, before, after);
    finding.failure.waves = waves_of(after);
    co_return finding;
  }

  Task<bool> examine(const Sample& sample, const char* id, Rule rule) {
    const Finding seen = rule(sample.requests, sample.before, sample.after);
    if (!seen.fails() || m_kinds.contains(seen.reason) || !m_context.item().wants(id)) {
      co_return false;
    }
    // Reuse needs the turn before, and any other rule only the request itself.
    const std::ptrdiff_t last = seen.data["turn"].count().value_or(0);
    const std::ptrdiff_t first = last - (rule == judge_reuse ? 1 : 0);
    const ClientRequests requests(sample.requests.begin() + first, sample.requests.begin() + last + 1);
    const bool is_recorded = m_base && !m_context.plan().arm(m_base->name).recording.empty();
    const Replies recorded =
        is_recorded ? Replies(sample.before.begin() + first, sample.before.begin() + last + 1) : Replies();
    const RequestsJudge judge = [this, rule, recorded](const ClientRequests& own) {
      return judge_afresh(own, rule, recorded);
    };
    const std::string place = m_traffic.place(sample.excerpt.at(last));
    m_context.activity = {"confirming a failure of " + place};
    m_unconfirmed = fmt::format("{} failed, and the budget ended before that could be confirmed", place);
    Finding finding = seen;
    for (int i = 0; i < k_confirming_tries && finding.reason == seen.reason; ++i) {
      finding = co_await judge(requests);
    }
    m_unconfirmed.clear();
    if (finding.reason != seen.reason && !has(seen.signature, "died")) {
      ++m_unrepeated;
      co_return false;
    }
    if (finding.reason != seen.reason) {
      finding = seen;
      finding.failure.waves = waves_of(sample.after);
    }
    m_kinds.insert(seen.reason);
    Row row = co_await reduced_row(id, place, requests, finding, judge, is_recorded ? 0 : k_replacing_tries);
    row.change =
        m_base ? Change::regression : (m_context.item().records() ? Change::preexisting : Change::none);
    m_rows.push_back(std::move(row));
    co_return true;
  }

  void count(const Sample& sample) {
    m_sent.insert(m_sent.end(), sample.excerpt.begin(), sample.excerpt.end());
    for (std::size_t i = 0; i < sample.after.size(); ++i) {
      const Reply& reply = sample.after[i];
      m_answered += reply.ok() ? 1 : 0;
      m_too_long += reply.overflowed() ? 1 : 0;
      m_calls += reply.tool_calls.size();
      if (i > 0 && reply.ok() && reply.usage.cached_tokens &&
          (!m_base || sample.before[i].usage.cached_tokens)) {
        ++m_turns;
        m_reused += *reply.usage.cached_tokens;
        m_reused_before += m_base ? *sample.before[i].usage.cached_tokens : 0;
      }
    }
  }

  void add_summaries() {
    Row replies{
        .id = k_replies_id,
        .summary = fmt::format("{}; {} got an answer, with {}", describe_coverage(m_traffic, m_sent),
                               m_answered, count_of(m_calls, "call")),
        .details = {fmt::format("assay changed only {}.", k_changes_to_requests)},
        .data = Json::object(
            {{"requests", m_traffic.entries.size()}, {"sent", m_sent.size()}, {"answered", m_answered}}),
        .notable = true};
    replies.summary += m_too_long == 0 ? "" : fmt::format("; {} did not fit the context", m_too_long);
    replies.summary +=
        m_unrepeated == 0 ? "" : fmt::format("; {} did not repeat", count_of(m_unrepeated, "failure"));
    if (!m_unconfirmed.empty() || (m_answered == 0 && m_rows.empty())) {
      replies.status = Status::unresolved;
      replies.reason = m_unconfirmed.empty() ? "nothing_compared" : "cut_short";
      replies.summary += m_unconfirmed.empty() ? "" : "; " + m_unconfirmed;
    }
    m_rows.push_back(replies);
    if (m_turns == 0) {
      m_rows.push_back({.id = k_reuse_id,
                        .status = Status::skip,
                        .reason = "not_observable",
                        .summary = "no next turn of a conversation came with a count of cached tokens"});
      return;
    }
    const std::string totals =
        fmt::format("{} reused {} tokens{}", count_of(m_turns, "next turn"), m_reused,
                    m_base ? fmt::format(", and {} on the baseline", m_reused_before) : "");
    // A passing row of totals would contradict a failure of the same turns.
    const auto is_failure = [](const Row& row) { return row.id == k_reuse_id && row.status == Status::fail; };
    if (const auto failure = std::ranges::find_if(m_rows, is_failure); failure != m_rows.end()) {
      failure->details.push_back(fmt::format("In all, {}.", totals));
    } else {
      m_rows.push_back({.id = k_reuse_id, .summary = totals, .notable = true});
    }
  }

  Context& m_context;
  const Traffic& m_traffic;
  Arm m_arm;
  std::optional<Arm> m_base;
  stats::Random m_random;
  std::vector<Sample> m_samples;
  std::vector<std::size_t> m_sent;
  std::set<std::string> m_kinds;
  std::string m_unconfirmed;
  Rows m_rows;
  std::size_t m_calls = 0;
  std::int64_t m_reused = 0;
  std::int64_t m_reused_before = 0;
  int m_tries = 0;
  int m_answered = 0;
  int m_too_long = 0;
  int m_unrepeated = 0;
  int m_turns = 0;
};

} // namespace

Task<Rows> check_traffic_replies(Context& context) {
  const Item& item = context.item();
  Arm arm = co_await describe(context, item.arm);
  std::optional<Arm> base;
  if (item.compares() && !item.records()) {
    base = co_await describe(context, item.base);
  }
  ReplyCheck check(context, std::move(arm), std::move(base));
  co_return co_await check.run();
}

} // namespace assay::checks
