// Looks for faults that occur at one length that no setting predicts, or only late in a reply.

#include "base/stats/summary.hpp"
#include "checks/check.hpp"
#include "checks/common/agreement.hpp"
#include "checks/common/endpoint.hpp"
#include "generate/prose.hpp"
#include "oracle/invariants.hpp"
#include "oracle/spelling.hpp"

namespace assay::checks {
namespace {

constexpr int k_opening_words = 5;
/// The second token is the first to be decoded from what the prefill left.
constexpr int k_tokens_per_length = 2;
constexpr std::size_t k_lengths_a_probe = 24;
/// A standard run sweeps a reply that takes at most this long to decode, so a slow engine gets a shorter one.
constexpr Seconds k_longest_decoding{30};
/// A request that takes longer than this many tokens would has read its whole prompt again.
constexpr double k_tokens_of_a_cached_request = 10;
constexpr int k_long_reply_tokens = 272;
constexpr int k_far_tokens = 540;
constexpr int k_farthest_tokens = 1100;
constexpr Seconds k_slowest_farthest_token{0.012};
constexpr int k_quick_reply_tokens = 48;
constexpr int k_long_chat_tokens = 128;
/// Attention over a few hundred tokens costs far less than this, and a busy host's stalls miss the median.
constexpr double k_gross_slowing = 4;
constexpr Seconds k_least_slowing{0.01};

Request long_reply(Trial& trial, int tokens) {
  const Prompt opening{prose(trial.random, k_opening_words) + " 1, 2, 3,"};
  Request request = traced_request(opening, tokens, trial.arm.raw.top_logprobs);
  request.options = Json::object({{"ignore_eos", true}});
  return request;
}

/// Compares one decoded reply with what the arm predicts when each prefix of it is sent as a prompt.
class Sweep {
public:
  Sweep(Trial& trial, Request request, Reply decoded, bool cold, std::size_t first)
      : m_trial(trial), m_decoded(std::move(decoded)),
        m_continuations(trial.arm, std::move(request), m_decoded), m_cold(cold), m_first(first) {}

  Task<Finding> run() {
    co_await m_continuations.prepare(m_trial.context);
    m_monitor = oracle::DriftMonitor(co_await measure_limit(m_trial.context, m_trial.arm));
    std::size_t stride = 1;
    // For long prompts, a missing cache must be detected before the engine has read many of them.
    std::size_t count = m_first == 1 ? k_lengths_a_probe : 2;
    for (std::size_t start = m_first; start < m_continuations.end(); count = k_lengths_a_probe) {
      std::vector<std::size_t> starts;
      for (; start < m_continuations.end() && starts.size() < count; start += stride) {
        starts.push_back(start);
      }
      const bool cached = co_await ask(starts);
      stride = m_cold || cached ? 1 : k_lengths_a_probe;
    }
    if (m_first_wrong) {
      // The request is sent once more, so that the reproduction holds only this request.
      m_trial.forget_after(1);
      co_await m_trial.answer(at(*m_first_wrong));
    }
    co_return finding();
  }

private:
  Request at(std::size_t start) const {
    Request request = m_continuations.at(start);
    request.constraints.forced_ids.clear();
    request.max_tokens = std::min(k_tokens_per_length, static_cast<int>(m_continuations.end() - start));
    request.cold = m_cold;
    return request;
  }

  /// Returns whether any seems to have come from the cache.
  Task<bool> ask(std::vector<std::size_t> starts) {
    std::vector<Request> requests;
    std::ranges::transform(starts, std::back_inserter(requests),
                           [&](std::size_t start) { return at(start); });
    m_trial.forget_after(1);
    const std::vector<Reply> replies = co_await m_trial.observe(Probe::in_turn(m_trial.arm.name, requests));
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const int length = m_decoded.usage.prompt_tokens.value_or(0) + static_cast<int>(starts[i]);
      if (!replies[i].ok() && !m_decoded.steps.at(starts[i]).chosen.opaque && is_ascii(m_decoded.text)) {
        note(starts[i], length, replies[i].trouble());
      } else if (replies[i].usage.prompt_tokens == length) {
        const Reply decoded = tail_of(m_decoded, starts[i], requests[i].max_tokens);
        if (const auto wrong = m_monitor.add(trace_of({}, decoded, replies[i]))) {
          note(starts[i], length, *wrong);
        }
      }
    }
    co_return std::ranges::any_of(replies, [&](const Reply& reply) {
      return reply.elapsed <= k_tokens_of_a_cached_request * m_trial.arm.per_token ||
             (m_first > 1 && std::cmp_greater(reply.usage.cached_tokens.value_or(0), m_first));
    });
  }

  void note(std::size_t start, int length, const std::string& what) {
    m_wrong.push_back(std::to_string(length));
    m_seen = m_first_wrong ? m_seen : what;
    m_first_wrong = m_first_wrong.value_or(start);
  }

  Finding finding() const {
    const int first = m_decoded.usage.prompt_tokens.value_or(0) + static_cast<int>(m_first);
    const int last = m_decoded.usage.prompt_tokens.value_or(0) + static_cast<int>(m_continuations.end()) - 1;
    if (m_wrong.empty()) {
      return m_monitor.compared() == 0
                 ? skipped("nothing_compared", "no beginning of the reply made the same tokens as a prompt")
                 : passed(fmt::format("prefill agrees with decode at {} from {} to {} tokens",
                                      count_of(m_monitor.compared(), "length"), first, last));
    }
    // So many wrong lengths are a stretch of the reply, wherever a fresh prompt makes it begin.
    const bool is_stretch = m_wrong.size() > k_lengths_a_probe / 2;
    Finding result =
        failed("disagrees", "the same tokens from a prompt as by decoding up to its length",
               fmt::format("{} at {} tokens{}", m_seen, m_wrong[0],
                           m_wrong.size() > 1
                               ? fmt::format(", and at {} more", count_of(m_wrong.size() - 1, "length"))
                               : ""),
               is_stretch ? "State goes wrong as a reply grows, or prefill is wrong for a range of lengths."
                          : "Padding, masking or positions are wrong at that length.",
               Confirmation::majority);
    result.signature = is_stretch ? std::vector<std::string>{"stretch"} : m_wrong;
    return result;
  }

  Trial& m_trial;
  Reply m_decoded;
  Continuations m_continuations;
  bool m_cold;
  std::size_t m_first; ///< The shortest beginning to ask.
  oracle::DriftMonitor m_monitor{0};
  std::vector<std::string> m_wrong;
  std::optional<std::size_t> m_first_wrong;
  std::string m_seen;
};

Task<Finding> sweep(Trial& trial, bool cold, int first) {
  const Request request = long_reply(trial, trial.size);
  Reply decoded = co_await trial.answer(request);
  if (first > 1) {
    require(oracle::reaches_its_limit(request, decoded));
    require(oracle::spells_its_tokens(decoded));
  }
  require(oracle::logprobs_are_consistent(request, decoded));
  if (std::ssize(decoded.steps) <= first) {
    co_return skipped(first > 1 ? "not_applicable" : "nothing_compared", "the reply ended too soon");
  }
  Sweep own(trial, request, std::move(decoded), cold, first);
  co_return co_await own.run();
}

/// Returns the usual wait for a piece in one third of a stream, counted from 0.
Seconds usual_wait(const Reply& stream, std::size_t third) {
  const std::size_t count = stream.pieces.size() / 3;
  stats::Sample waits;
  for (std::size_t i = (third * count) + 1; i < (third + 1) * count; ++i) {
    waits.push_back((stream.pieces[i].at - stream.pieces[i - 1].at).count());
  }
  return Seconds(waits.size() < k_lengths_a_probe ? 0 : stats::median(waits));
}

Task<Finding> stream_at_length(Trial& trial, Request request) {
  const Request unstreamed = request;
  Reply whole = co_await trial.answer_uncached(request);
  request.stream = true;
  request.top_logprobs = 0;
  Reply streamed = co_await trial.answer_uncached(request);
  require(oracle::reaches_its_limit(request, whole));
  require(oracle::reaches_its_limit(request, streamed));
  require(oracle::logprobs_are_consistent(request, whole));
  if (const Seconds early = usual_wait(streamed, 0), late = usual_wait(streamed, 2);
      early > Seconds() && late > std::max(k_gross_slowing * early, early + k_least_slowing)) {
    co_return failed("slows", "a long reply to keep its pace",
                     fmt::format("{} a token at its end, for {} at its start", format_duration(late),
                                 format_duration(early)),
                     "Work that grows with the reply is done again for each token.", Confirmation::majority)
        .with_signature({"slows"});
  }
  const Paths paths{"whole", "streamed", "Text is lost or changed late in a reply."};
  co_return co_await agree_in_wording(trial, unstreamed, std::move(whole), std::move(streamed), paths);
}

Task<Finding> long_stream(Trial& trial) {
  return stream_at_length(trial, long_reply(trial, trial.size));
}

/// Chats have a parser and a stream of their own.
Task<Finding> long_chat(Trial& trial) {
  Request request = Endpoint{Route::openai, true}.story(trial.random, trial.size);
  request.options.set("ignore_eos", true);
  request.top_logprobs = trial.arm.chat.top_logprobs;
  return stream_at_length(trial, request);
}

/// Returns how long a reply a standard run can afford to sweep.
int far_reach(const Arm& arm, const Context& context) {
  if (arm.per_token < k_slowest_farthest_token) {
    return k_farthest_tokens;
  }
  const double affordable = std::max<double>(k_longest_decoding / arm.per_token, k_quick_reply_tokens);
  return is_named(context.item(), context.check())
             ? k_far_tokens
             : static_cast<int>(std::min<double>(affordable, k_far_tokens));
}

} // namespace

Cases sweep_cases(const Arm& arm, const Context& context) {
  const bool deep = context.depth() == Depth::deep;
  const int room = room_in(arm);
  const int reach = far_reach(arm, context);
  const int late = std::min(deep ? k_farthest_tokens : std::min(k_long_reply_tokens, reach), room);
  Cases cases{{.name = "cold",
               .run = with(sweep, true, 1),
               .size = std::min(deep ? 260 : 60, room),
               .is_costly = true},
              {.name = "long reply", .run = with(sweep, false, 1), .size = late, .is_costly = true},
              {.name = "long stream", .run = long_stream, .size = late, .is_costly = true}};
  if (arm.chat.works && room > 2 * k_long_chat_tokens) {
    cases.push_back({.name = "long chat", .run = long_chat, .size = k_long_chat_tokens, .is_costly = true});
  }
  if (!deep && arm.token_ids && std::min(reach, room) > late + int{oracle::DriftMonitor::k_stretch}) {
    cases.push_back(
        {.name = "far", .run = with(sweep, false, late), .size = std::min(reach, room), .is_costly = true});
  }
  if (context.depth() == Depth::quick) {
    cases = {{.name = "long stream",
              .run = long_stream,
              .size = std::min(k_quick_reply_tokens, room),
              .is_costly = true}};
  }
  return only_if(arm.raw.top_logprobs > 1 && room > 0, cases);
}

} // namespace assay::checks
