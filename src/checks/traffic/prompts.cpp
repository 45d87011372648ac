// Puts every request of the user's log through each arm's template, on the mirror if the arm has one.

#include "base/pattern.hpp"
#include "checks/common/cases.hpp"
#include "checks/traffic/reduction.hpp"
#include "generate/bodies/edits.hpp"
#include "oracle/invariants.hpp"
#include "oracle/lost_part.hpp"
#include "oracle/mirror/prompt.hpp"

#include <set>

namespace assay::checks {

namespace {

constexpr const char* k_prompts_id = "traffic.prompts";
constexpr std::size_t k_batch_requests = 32;
constexpr std::int64_t k_batch_bytes = 2 << 20;
constexpr std::size_t k_most_examined = 12;
constexpr int k_reducing_tries = 80;
constexpr Seconds k_mutating_reserve{10};

/// Each way shows something of a request's prompt. The last two are for routes that cannot be rendered whole.
enum class View { rendered, converted, counted };

Request request_for(ClientRequest client, View view, bool is_brief) {
  client.is_converted = view == View::converted;
  client.is_brief = is_brief;
  return {.action = view == View::counted ? Action::generate : Action::render, .client = std::move(client)};
}

/// A prompt that is too long for the mirror is still counted in llama.cpp's refusal.
std::optional<int> counted_tokens(const Reply& reply) {
  static const Pattern count(R"(\((\d+) tokens\))");
  const auto match = reply.overflowed() ? count.find(reply.error) : std::nullopt;
  return match ? Json::parse(match->captured).value_or(Json()).count() : reply.usage.prompt_tokens;
}

bool was_read(const Reply& reply) {
  return reply.ok() || reply.overflowed();
}

/// The mirror's one token is arbitrary, and may be a byte that an engine then fails on.
bool was_refused(const Reply& reply, View view) {
  return !was_read(reply) && reply.outcome != Outcome::unsupported &&
         (view != View::counted || reply.declined());
}

class PromptCheck {
public:
  PromptCheck(Context& context, Arm arm, std::optional<Arm> base)
      : m_context(context), m_traffic(*context.item().traffic), m_arm(std::move(arm)),
        m_base(std::move(base)) {}

  Task<Rows> run() {
    try {
      while (m_next < m_traffic.entries.size() && (!m_context.plan().fail_fast || m_rows.empty())) {
        co_await send_batch();
        m_context.end_turn();
      }
      const auto& fuzzing = m_context.item().fuzzing;
      stats::Random random = m_context.random("mutations");
      while (fuzzing && fuzzing->until_budget && m_context.time_left() > k_mutating_reserve) {
        co_await send_mutation(random);
        m_context.end_turn();
      }
    } catch (const Unanswered&) {
      if (m_next == 0 && m_rows.empty()) {
        throw;
      }
    }
    m_rows.push_back(summary());
    co_return m_rows;
  }

private:
  /// After a death the rest are sent again, so that only the deadly request is blamed.
  Task<std::vector<Reply>> ask_all(std::string arm, std::vector<Request> requests) {
    std::vector<Reply> replies;
    while (replies.size() < requests.size()) {
      const Probe probe = Probe::in_turn(arm, {requests.begin() + std::ssize(replies), requests.end()});
      Observation observation = co_await m_context.observe(probe);
      const auto dead = std::ranges::find_if(observation.replies, &Reply::died);
      std::move(observation.replies.begin(), dead + (dead == observation.replies.end() ? 0 : 1),
                std::back_inserter(replies));
    }
    co_return replies;
  }

  Task<std::vector<View>> views_of(ClientRequest client) {
    if (!m_views.contains(client.protocol)) {
      const Arm& arm = m_base ? *m_base : m_arm;
      const Reply reply = co_await m_context.ask(arm.name, request_for(client, View::rendered, true));
      std::vector<View>& views = m_views[client.protocol];
      if (reply.outcome != Outcome::unsupported && reply.status != 404) {
        views = {View::rendered};
      } else if (client.protocol != Protocol::completions && client.protocol != Protocol::llama_completion) {
        views = {View::converted};
      }
      if (!has(views, View::rendered) && !arm.facts.mirror.is_null()) {
        views.push_back(View::counted);
      }
    }
    co_return m_views[client.protocol];
  }

  /// `before` is the baseline's reply, if there is a baseline.
  Finding judge_view(const Json& body, View view, const Reply* before, const Reply& after) const {
    if (after.died() && (before == nullptr || !before->died())) {
      return oracle::engine_lives({.replies = {after}});
    }
    if (was_refused(after, view) && (before == nullptr ? view != View::converted : was_read(*before)) &&
        (before != nullptr || !contains(lower(after.error), "image"))) {
      return failed("refused", "the request to be taken", after.trouble(),
                    "The route, or the model's template, does not accept it.");
    }
    if (before == nullptr || !was_read(*before) || !was_read(after) ||
        m_base->facts.engine != m_arm.facts.engine) {
      return {};
    }
    if (view == View::counted) {
      const auto [old_count, count] = std::pair(counted_tokens(*before), counted_tokens(after));
      return !old_count || !count || old_count == count
                 ? Finding()
                 : failed("prompt_length_changed",
                          fmt::format("{} prompt tokens, as the baseline counts", *old_count),
                          std::to_string(*count), "The route converts the conversation in another way.");
    }
    Finding finding = oracle::same_prompt(before->text, after.text, "prompt_changed",
                                          "The template, or how the engine applies it, has changed.");
    if (const auto lost =
            finding.fails() ? oracle::lost_part(body, before->text, after.text) : std::nullopt) {
      finding.reason = "part_lost";
      finding.signature = {lost->kind};
      finding.data.set("case", "loses " + lost->kind).set("part", lost->path);
    }
    return finding;
  }

  Task<Finding> judge(ClientRequests requests, View view) {
    const Request request = request_for(requests.at(0), view, false);
    std::optional<Reply> before;
    if (m_base) {
      before = co_await m_context.ask(m_base->name, request);
    }
    const Reply after = co_await m_context.ask(m_arm.name, request);
    Finding finding = judge_view(requests[0].body, view, before ? &*before : nullptr, after);
    finding.failure.waves = waves_of({after});
    co_return finding;
  }

  Task<bool> examine(std::string place, ClientRequest client, View view) {
    const ClientRequests requests(1, client);
    const Finding first = co_await judge(requests, view);
    if (first.fails() && m_kinds.insert(first.reason + join(first.signature, "")).second) {
      m_context.activity = {"shrinking " + place};
      const RequestsJudge again = [this, view](const ClientRequests& own) { return judge(own, view); };
      Row row = co_await reduced_row(k_prompts_id, place, requests, first, again, k_reducing_tries);
      add_row(std::move(row));
    }
    co_return first.fails();
  }

  void add_row(Row row) {
    const Item& item = m_context.item();
    row.change = m_base ? Change::regression : (item.records() ? Change::preexisting : Change::none);
    m_rows.push_back(std::move(row));
  }

  /// A recording has only the digest of a prompt, so a difference from one cannot be shown.
  Task<bool> examine_entry(std::size_t index, View view, Finding seen) {
    const bool is_recorded = m_base && !m_context.plan().arm(m_context.item().base).recording.empty();
    if (is_recorded && m_kinds.insert(seen.reason).second) {
      const std::string what = replace_all(seen.reason, "_", " ");
      add_row({.id = k_prompts_id,
               .case_name = what,
               .status = Status::fail,
               .reason = seen.reason,
               .summary =
                   fmt::format("{}; {}; a running baseline would show how", m_traffic.place(index), what)});
    }
    const TrafficEntry& entry = m_traffic.entries[index];
    const bool is_known =
        m_examined.contains({entry.shapes, seen.reason}) || m_examined.size() >= k_most_examined;
    if (is_recorded || (is_known && !m_rows.empty())) {
      co_return true;
    }
    m_examined.emplace(entry.shapes, seen.reason);
    const ClientRequest client = co_await recall(m_context, index);
    co_return co_await examine(m_traffic.place(index), client, view);
  }

  Task<bool> send_batch() {
    m_context.activity = {"rendering your requests", m_next, m_traffic.entries.size()};
    std::vector<Request> requests;
    std::vector<std::pair<std::size_t, View>> places;
    std::size_t end = m_next;
    for (std::int64_t bytes = 0;
         end < m_traffic.entries.size() && end < m_next + k_batch_requests && bytes < k_batch_bytes;
         bytes += m_traffic.entries[end++].size) {
      const std::vector<View> views = co_await views_of(m_traffic.request(end));
      for (const View view : views) {
        requests.push_back(request_for(m_traffic.request(end), view, true));
        places.emplace_back(end, view);
      }
    }
    std::vector<Reply> before;
    if (m_base) {
      before = co_await ask_all(m_base->name, requests);
    }
    const std::vector<Reply> after = co_await ask_all(m_arm.name, requests);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto [index, view] = places[i];
      const Finding seen = judge_view({}, view, m_base ? &before[i] : nullptr, after[i]);
      if (seen.fails() && !m_failed.contains(index)) {
        if (co_await examine_entry(index, view, seen)) {
          m_failed.insert(index);
        }
      } else if (was_read(after[i]) && (!m_base || was_read(before[i]))) {
        m_read.insert(index);
      }
    }
    m_next = end;
    co_return true;
  }

  Task<bool> send_mutation(stats::Random& random) {
    constexpr int mutations_of_one = 8;
    const std::size_t index = random.below(m_traffic.entries.size());
    m_context.activity = {fmt::format("sent {} of your requests", count_of(m_mutations, "mutation"))};
    const ClientRequest original = co_await recall(m_context, index);
    const std::vector<View> views = co_await views_of(original);
    for (int i = 0; i < mutations_of_one && !views.empty(); ++i, ++m_mutations) {
      const ClientRequest mutated{original.protocol, mutated_body(original.body, random)};
      co_await examine("a mutation of " + m_traffic.place(index), mutated, random.pick(views));
    }
    co_return true;
  }

  Row summary() {
    std::ranges::for_each(m_failed, [&](std::size_t index) { m_read.erase(index); });
    const std::size_t all = m_traffic.entries.size();
    const bool compares = m_base && m_base->facts.engine == m_arm.facts.engine;
    Row row{.id = k_prompts_id,
            .summary = fmt::format("{} of {} {}", m_read.size(), count_of(all, "request"),
                                   compares ? "give the same prompt" : "are taken"),
            .data = Json::object({{"requests", all},
                                  {"held", m_read.size()},
                                  {"failed", m_failed.size()},
                                  {"mutations", m_mutations}}),
            .notable = true};
    const auto add = [&](std::size_t count, const char* what) {
      row.summary += count == 0 ? "" : fmt::format("; {} {}", count, what);
    };
    add(m_failed.size(), "fail");
    add(m_next - std::min(m_next, m_read.size() + m_failed.size()), "could not be rendered");
    add(all - m_next, "were not reached");
    add(m_mutations, "mutations were sent too");
    std::ranges::for_each(m_traffic.left_out,
                          [&](const std::string& what) { row.summary += "; left out is " + what; });
    if (m_read.empty()) {
      row.status = Status::skip;
      row.reason = m_arm.facts.mirror.is_null() || !m_failed.empty() ? "not_applicable" : "not_observable";
    }
    return row;
  }

  Context& m_context;
  const Traffic& m_traffic;
  Arm m_arm;
  std::optional<Arm> m_base;
  std::map<Protocol, std::vector<View>> m_views;
  std::set<std::pair<int, std::string>> m_examined;
  std::set<std::string> m_kinds;
  std::set<std::size_t> m_read;
  std::set<std::size_t> m_failed;
  std::size_t m_next = 0;
  std::size_t m_mutations = 0;
  Rows m_rows;
};

} // namespace

Task<Rows> check_traffic_prompts(Context& context) {
  const Item& item = context.item();
  const bool has_base = item.compares() && !item.records();
  std::optional<Arm> arm = co_await describe_twin(context, item.arm);
  std::optional<Arm> base;
  if (has_base && arm) {
    base = co_await describe_twin(context, item.base);
  }
  if (!arm || (has_base && !base)) {
    arm = co_await describe(context, item.arm);
    if (has_base) {
      base = co_await describe(context, item.base);
    }
  }
  PromptCheck check(context, std::move(*arm), std::move(base));
  co_return co_await check.run();
}

} // namespace assay::checks
