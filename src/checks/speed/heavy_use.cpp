#include "checks/speed/heavy_use.hpp"

#include "checks/speed/metrics.hpp"
#include "checks/speed/requests.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

constexpr int k_heavy_pilot_words = 128;
constexpr int k_least_reply_tokens = 12;
constexpr int k_most_reply_tokens = 64;
constexpr Seconds k_reply_time{0.22};

constexpr int k_least_long_reply_tokens = 192;
constexpr int k_most_long_reply_tokens = 1024;
constexpr Seconds k_long_reply_time{3};

/// These tokens of the context are left for a turn, its reply and another stream.
constexpr int k_context_reserve = 256;

/// Kernels and cache layouts tend to change at powers of two, so the depths lie a little past them. Even a
/// slow model goes past 2,048 tokens.
constexpr int k_least_depth = 2304;
constexpr int k_usual_most_depth = 18432;

/// An engine that reuses prompts reads its context in this many parts, each of which is timed.
constexpr int k_context_parts = 8;

constexpr int k_deep_blocks = 8;
constexpr int k_shallow_blocks = 3;
constexpr int k_stream_blocks = 6;
constexpr int k_most_streams = 8;

struct Pilot {
  double tokens_a_word = 1;
  Seconds per_prompt_token{};
  Seconds short_reply{};
  bool reuses = false;
};

Task<Pilot> pilot_of(Context& context, const Arm& base, const Arm& own, std::string arm) {
  stats::Random random = context.random("heavy use, pilot of " + arm);
  const std::string body = prose(random, k_heavy_pilot_words);
  const std::string text = random_words(random) + " " + body;
  const Probe probe = Probe::in_turn(
      arm, {timed_request(base, own, text, 1), timed_request(base, own, text + " and", 1),
            timed_request(base, own, random_words(random) + k_story_request, k_least_reply_tokens)});
  const std::vector<Reply> replies = (co_await context.observe(probe)).replies;
  const int tokens =
      std::max(k_heavy_pilot_words, replies[0].usage.prompt_tokens.value_or(2 * k_heavy_pilot_words));
  const bool reuses =
      2 * replies[1].usage.cached_tokens.value_or(0) > tokens || 2 * replies[1].elapsed < replies[0].elapsed;
  // A reused prompt shows what a request costs besides reading it.
  const Seconds reading =
      replies[0].elapsed - (reuses ? std::min(replies[1].elapsed, replies[0].elapsed / 2) : Seconds());
  co_return Pilot{static_cast<double>(tokens) / k_heavy_pilot_words,
                  std::max(reading / tokens, Seconds(1e-6)), std::max(replies[2].elapsed, Seconds(1e-3)),
                  reuses};
}

/// Returns the longest gap in the stream, if it was under way when the other request came.
std::optional<double> longest_gap(const Reply& stream, const Reply& other) {
  const auto& pieces = stream.pieces;
  if (!stream.ok() || !other.ok() || pieces.size() < 2 || stream.sent + pieces.front().at > other.sent ||
      stream.sent + pieces.back().at < other.sent) {
    return std::nullopt;
  }
  Seconds longest{};
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    longest = std::max(longest, pieces[i].at - pieces[i - 1].at);
  }
  return longest.count();
}

/// Returns the seconds that a token takes in the last quarter of a reply, if the reply went on to its limit.
std::optional<double> late_token_time(const Reply& reply, int limit) {
  constexpr std::size_t least_late_pieces = 8;
  const auto& pieces = reply.pieces;
  const std::size_t late = pieces.size() / 4;
  if (!reply.ok() || reply.usage.completion_tokens < limit - 1 || late < least_late_pieces) {
    return std::nullopt;
  }
  // A piece may hold several tokens.
  const double tokens = limit * static_cast<double>(late) / static_cast<double>(pieces.size());
  return (pieces.back().at - pieces[pieces.size() - 1 - late].at).count() / tokens;
}

std::optional<double> throughput_of(std::span<const Reply> replies) {
  double tokens = 0;
  Seconds span{};
  for (const Reply& reply : replies) {
    if (!reply.ok() || !reply.usage.completion_tokens) {
      return std::nullopt;
    }
    tokens += *reply.usage.completion_tokens;
    span = std::max(span, reply.sent - replies[0].sent + reply.elapsed);
  }
  return tokens > 0 ? std::optional(tokens / span.count()) : std::nullopt;
}

/// Builds one timed probe, and keeps with each wave the function that reads its replies.
class HeavyProbe {
public:
  HeavyProbe(Context& context, const Arm& base, const Arm& own, const HeavyLoad& load, int launch)
      : m_arms{&base, &own}, m_load(load), m_launch(launch),
        m_random(context.random(fmt::format("heavy use, launch {}", launch))) {
    // Attached arms may share a server, and then must not share a prefix.
    m_openings[0] = random_words(m_random);
    m_openings[1] = is_attached() ? random_words(m_random) : m_openings[0];
    add_memory_reading([](ArmUnderUse& arm, const Footprint& now) { arm.loaded = now; });
    std::ranges::for_each(load.depth_words, [this](int words) { add_depth(words); });
    add_memory_reading([this](ArmUnderUse& arm, const Footprint& now) { arm.deep_peak = peak_of(arm, now); });
    if (load.stall_after) {
      add_stall();
    }
    if (load.long_reply_tokens > 0) {
      add_long_reply();
    }
    for (int block = 0; block < load.stream_blocks; ++block) {
      add_streams(block);
    }
    add_memory_reading(
        [this](ArmUnderUse& arm, const Footprint& now) { arm.final_peak = peak_of(arm, now); });
  }

  const Probe& probe() const { return m_probe; }

  HeavyUse read(const Observation& observation) {
    HeavyUse use{.interleaved = observation.together, .log = observation.log};
    std::span<const Reply> rest = observation.replies;
    for (std::size_t i = 0; i < m_readers.size(); ++i) {
      const std::span<const Reply> replies = rest.first(m_probe.waves[i].requests.size());
      rest = rest.subspan(replies.size());
      ArmUnderUse& arm = m_readers[i].first == 0 ? use.base : use.own;
      if (const auto dead = std::ranges::find_if(replies, &Reply::died); dead != replies.end()) {
        arm.trouble = dead->trouble();
        break;
      }
      double& peak = m_resident_peaks[&arm];
      peak =
          std::max(peak, replies[0].telemetry.value_or(Telemetry()).peak("engine_memory_bytes").value_or(0));
      m_readers[i].second(arm, replies);
    }
    return use;
  }

private:
  using Replies = std::span<const Reply>;
  using Reader = std::function<void(ArmUnderUse&, Replies)>;

  bool is_attached() const { return !m_arms[0]->facts.launched || !m_arms[1]->facts.launched; }

  /// Gives each arm a wave of these texts, after its own opening. The arms take turns at going first.
  void add_block(int block, const std::vector<Request>& requests, const Reader& reader) {
    for (const int place : {0, 1}) {
      const auto arm = static_cast<std::size_t>((place + block + m_launch) % 2);
      Wave& wave = m_probe.waves.emplace_back(Wave{m_arms.at(arm)->name});
      for (const Request& request : requests) {
        wave.requests.push_back(timed_request(
            *m_arms[0], *m_arms[1], m_openings.at(arm) + " " + request.input.prompt, request.max_tokens));
        wave.requests.back().cold = request.cold;
        wave.requests.back().timing.delay =
            request.timing.delay.value_or(Seconds()) + (is_attached() ? k_attached_pause : Seconds());
      }
      m_readers.emplace_back(arm, reader);
    }
  }

  /// The baseline comes first, so that a slow launch of the new arm is not counted in its time to load.
  void add_memory_reading(const std::function<void(ArmUnderUse&, const Footprint&)>& keep) {
    for (const std::size_t arm : {0, 1}) {
      m_probe.waves.push_back({m_arms.at(arm)->name, {{.action = Action::memory}}});
      m_readers.emplace_back(arm, [keep](ArmUnderUse& own, Replies replies) {
        if (replies[0].inspection.footprint) {
          keep(own, *replies[0].inspection.footprint);
        }
      });
    }
  }

  /// Adds the memory that was held for a while and has been given back.
  Footprint peak_of(const ArmUnderUse& arm, Footprint now) const {
    const auto passing =
        std::max<std::int64_t>(0, static_cast<std::int64_t>(m_resident_peaks.at(&arm)) - now.resident);
    now.own += passing;
    now.resident += passing;
    return now;
  }

  /// Extends the context by one part. `ends_depth` is true for the last part before a depth is measured.
  void add_context_part(bool ends_depth) {
    const int words = m_load.depth_words.front();
    m_context_text += prose(m_random, words) + " ";
    m_words += words;
    const bool is_deepest = m_words == m_load.depth_words.back();
    add_block(m_words / words, {{.input = {m_context_text + "and"}}}, [=](ArmUnderUse& arm, Replies replies) {
      const Reply& reply = replies[0];
      const int tokens = reply.usage.prompt_tokens.value_or(0);
      // Not every engine counts the tokens that it reused, so the part's own tokens are what is counted.
      const int added = tokens - std::exchange(arm.context_tokens, tokens);
      arm.prefill.push_back(reply.ok() ? std::optional(added / reply.elapsed.count()) : std::nullopt);
      if (ends_depth) {
        arm.depths.push_back({.tokens = tokens});
      }
      arm.trouble = is_deepest && !reply.ok() ? reply.trouble() : "";
    });
  }

  void add_depth(int words) {
    const bool is_deepest = words == m_load.depth_words.back();
    while (m_words < words) {
      add_context_part(m_words + m_load.depth_words.front() == words);
    }
    for (int block = 0;
         block < (is_deepest ? m_load.deep_blocks : std::min(k_shallow_blocks, m_load.deep_blocks));
         ++block) {
      const Request turn{.input = {m_context_text + random_words(m_random) + k_story_request},
                         .max_tokens = m_load.reply_tokens};
      add_block(block, {turn}, [](ArmUnderUse& arm, Replies replies) {
        const auto rate = metric_called("ttft").speed_of(replies[0]);
        arm.depths.back().decode.push_back(metric_called("decode").speed_of(replies[0]));
        arm.depths.back().first_token.push_back(rate ? std::optional(1 / *rate) : std::nullopt);
        arm.trouble = replies[0].ok() ? "" : arm.trouble;
      });
    }
    add_memory_reading([](ArmUnderUse& arm, const Footprint& now) { arm.depths.back().memory = now; });
  }

  /// The last quarter of the context is replaced, and so read again, while another stream is under way.
  void add_stall() {
    const std::string kept =
        m_context_text.substr(0, m_context_text.find(' ', 3 * m_context_text.size() / 4));
    const Request stream{.input = {random_words(m_random) + k_story_request},
                         .max_tokens = std::max(4 * k_least_reply_tokens, 2 * m_load.reply_tokens)};
    const Request prompt{.input = {kept + " " + prose(m_random, std::max(1, m_words / 4))},
                         .timing = {.delay = m_load.stall_after}};
    // An engine may first have to put the long context aside, which would keep the stream from beginning.
    add_block(0, {{.input = stream.input}}, [](ArmUnderUse&, Replies) {});
    add_block(0, {stream, prompt},
              [](ArmUnderUse& arm, Replies replies) { arm.stall = longest_gap(replies[0], replies[1]); });
  }

  void add_long_reply() {
    add_block(1,
              {{.input = {random_words(m_random) + k_story_request}, .max_tokens = m_load.long_reply_tokens}},
              [this](ArmUnderUse& arm, Replies replies) {
                arm.late_token = late_token_time(replies[0], m_load.long_reply_tokens);
              });
  }

  void add_streams(int block) {
    std::vector<Request> requests;
    while (std::ssize(requests) < m_load.streams) {
      requests.push_back({.input = {random_words(m_random) + k_story_request},
                          .max_tokens = m_load.reply_tokens,
                          .cold = true});
    }
    add_block(block, requests,
              [](ArmUnderUse& arm, Replies replies) { arm.throughput.push_back(throughput_of(replies)); });
  }

  std::array<const Arm*, 2> m_arms;
  const HeavyLoad& m_load;
  int m_launch;
  stats::Random m_random;
  std::array<std::string, 2> m_openings;
  std::string m_context_text;
  int m_words = 0;
  Probe m_probe{.timed = true};
  std::vector<std::pair<std::size_t, Reader>> m_readers;
  std::map<const ArmUnderUse*, double> m_resident_peaks;
};

} // namespace

Task<HeavyLoad> size_heavy_load(Context& context, const Arm& base, const Arm& own) {
  const Item& item = context.item();
  const bool wants_memory =
      base.footprint && own.footprint && (item.wants("memory.peak") || item.wants("memory.growth"));
  const bool wants_turns = item.wants("speed.depth") || item.wants("speed.turn");
  const Pilot first = co_await pilot_of(context, base, own, base.name);
  const Pilot second = co_await pilot_of(context, base, own, own.name);
  HeavyLoad load{.reply_tokens =
                     std::clamp(static_cast<int>(k_least_reply_tokens * (k_reply_time / first.short_reply)),
                                k_least_reply_tokens, k_most_reply_tokens),
                 .streams = std::min(base.facts.slots.value_or(4), k_most_streams)};
  if (load.streams > 1) {
    load.stream_blocks = item.wants("speed.streams") ? k_stream_blocks : (wants_memory ? 1 : 0);
  }
  const int room = std::min(base.facts.context.value_or(2048), own.facts.context.value_or(2048));
  if (item.wants("speed.late")) {
    const int affordable = static_cast<int>(k_least_reply_tokens * (k_long_reply_time / first.short_reply));
    load.long_reply_tokens =
        std::min(std::clamp(affordable, k_least_long_reply_tokens, k_most_long_reply_tokens), room / 2);
  }
  if (item.wants("speed.stall") && std::min(base.facts.slots, own.facts.slots) > 1) {
    load.stall_after = std::max(first.short_reply, second.short_reply);
  }
  if (!wants_turns && !wants_memory && !item.wants("speed.context") && !load.stall_after) {
    co_return load;
  }

  // Reading the context may take as long as loading the model does.
  Seconds allowed = std::max(base.load_time, Seconds(by_depth(context.depth(), 3, 6, 120)));
  allowed = std::min(allowed, context.time_left().value_or(Seconds(1e9)) / 20);
  // Without a cache, each turn reads the whole context again.
  const bool reuses = first.reuses && second.reuses;
  const double affordable =
      allowed / (reuses ? 1 : 4) / std::max(first.per_prompt_token, second.per_prompt_token);
  const bool has_floor = reuses && !context.time_left() && context.depth() != Depth::quick;
  const double tokens = std::min({std::max<double>(affordable, has_floor ? k_least_depth : 0),
                                  by_depth(context.depth(), 4096.0, double{k_usual_most_depth}, 65536.0),
                                  (0.95 * room) - k_context_reserve});
  const int words =
      std::max(32, static_cast<int>(tokens / std::max(first.tokens_a_word, second.tokens_a_word)));
  const int part = words / k_context_parts;
  load.depth_words =
      reuses ? std::vector{part, part * k_context_parts / 2, part * k_context_parts} : std::vector{words};
  load.deep_blocks = wants_turns ? k_deep_blocks / (reuses ? 1 : 2) : 0;
  co_return load;
}

Task<HeavyUse> send_heavy_load(Context& context, const Arm& base, const Arm& own, const HeavyLoad& load,
                               int launch) {
  HeavyProbe probe(context, base, own, load, launch);
  co_return probe.read(co_await context.observe(probe.probe()));
}

} // namespace assay::checks
