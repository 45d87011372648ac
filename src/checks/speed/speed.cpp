// Times the baseline, a second launch of it and the new arm, in rounds, until a planned look decides.

#include "base/text.hpp"
#include "checks/check.hpp"
#include "checks/common/capabilities.hpp"
#include "checks/speed/bench.hpp"
#include "checks/speed/metrics.hpp"
#include "checks/speed/timed_round.hpp"
#include "checks/speed/timing.hpp"
#include "generate/prose.hpp"

#include <fmt/format.h>

namespace assay::checks {

namespace {

/// A request should be long enough to time at the socket. Beyond that, many short ones cancel more of the
/// host's drift than a few long ones.
constexpr Seconds k_request_time{0.11};

constexpr int k_pilot_words = 48;
constexpr int k_pilot_tokens = 12;
constexpr int k_least_timed_tokens = 8;
constexpr int k_bytes_a_word = 4;

/// Where loading is slow, each launch is timed for about this share of it.
constexpr double k_share_of_load_time = 0.2;
/// A cycle of blocks puts each arm in each place once.
constexpr int k_blocks_per_cycle = 3;

/// With no budget given, a standard run that is past its second look stops after this long, loading aside.
constexpr Seconds k_standard_measuring_time{65};
/// A quick comparison stops after this long instead.
constexpr Seconds k_quick_measuring_time{4};
/// With less of the budget left than this, rounds are as brief as a quick comparison's.
constexpr Seconds k_tight_budget{120};

struct Workload {
  int prompt_words = k_pilot_words;
  int reply_tokens = k_pilot_tokens;
  int blocks = k_blocks_per_cycle;
};

/// Pairs the arms' speeds block by block, and leaves out a block in which a reply gave none.
std::vector<stats::Round> complete_blocks(const std::array<std::vector<std::optional<double>>, 3>& speeds) {
  std::vector<stats::Round> blocks;
  for (std::size_t i = 0; i < speeds[0].size(); ++i) {
    const stats::Round block{speeds[0][i].value_or(0), speeds[1].at(i).value_or(0),
                             speeds[2].at(i).value_or(0)};
    if (std::min({block.base, block.null, block.candidate}) > 0) {
      blocks.push_back(block);
    }
  }
  return blocks;
}

/// Times single streamed requests on two arms. It is separate from `Rounds` because it sizes its requests
/// from a pilot, alternates the arms after every few requests, and reads speeds from the pieces of each
/// reply.
class Speed {
public:
  Speed(Context& context, Arm base, Arm candidate)
      : m_context(context), m_base(std::move(base)), m_candidate(std::move(candidate)),
        m_random(context.random("speed")), m_first_order(static_cast<int>(m_random.below(6))),
        m_design(design_of(context)) {
    m_design.fresh_launches = m_base.facts.launched && m_candidate.facts.launched;
    for (const Metric& metric : k_metrics) {
      if (context.item().wants(metric.id) && !has(m_shapes, metric.shape)) {
        m_shapes.push_back(metric.shape);
      }
    }
  }

  Task<Rows> run() {
    m_workload = co_await size_workload();
    m_design.reply_tokens = m_workload.reply_tokens;
    const Timer timer{[this] { return time_round(); }, [this] { return judge(); },
                      [this](int rounds) { return time_is_up(rounds); }};
    co_return co_await time_to_a_verdict(m_context, timer);
  }

private:
  Request request_for(Shape shape, const std::string& body) {
    // Arms may share a server, so each gets its own opening.
    const std::string opening = random_words(m_random);
    Request request =
        shape == Shape::long_prompt
            ? timed_request(m_base, m_candidate, opening + " " + body, 1)
            : timed_request(m_base, m_candidate, opening + k_story_request, m_workload.reply_tokens);
    request.cold = true;
    return request;
  }

  Task<Workload> size_workload() {
    m_context.activity = {"sizing the requests"};
    const std::string body = prose(m_random, k_pilot_words);
    const Probe pilot = Probe::in_turn(
        m_base.name, {request_for(Shape::long_prompt, body), request_for(Shape::long_reply, body)});
    const std::vector<Reply> replies = (co_await m_context.observe(pilot)).replies;
    const bool is_brief =
        is_quick_comparison(m_context) || m_context.time_left().value_or(k_tight_budget) < k_tight_budget;
    const auto scaled = [&](const Reply& reply, int size, int least, int most) {
      return static_cast<int>(
          std::clamp<double>(size * (k_request_time / std::max(reply.elapsed, Seconds(1e-3))), least, most));
    };
    const int context_size =
        std::min(m_base.facts.context.value_or(2048), m_candidate.facts.context.value_or(2048));
    const int tokens_a_word = std::max(1, replies[0].usage.prompt_tokens.value_or(0) / k_pilot_words);
    Workload workload{scaled(replies[0], k_pilot_words, 24,
                             std::clamp(std::min(context_size / 2, 1024) / tokens_a_word, 24, 1024)),
                      scaled(replies[1], k_pilot_tokens, k_least_timed_tokens, 64)};
    if (const auto& traffic = m_context.item().traffic; traffic && !is_brief) {
      // The user's typical prompt is timed, as far as twenty times the usual length of a request allows.
      workload.prompt_words =
          std::clamp(traffic->typical_bytes / k_bytes_a_word, 24,
                     std::max(24, std::min(20 * workload.prompt_words, context_size / 2 / tokens_a_word)));
    }
    const Seconds block =
        std::max(replies[0].elapsed, k_request_time) + std::max(replies[1].elapsed, k_request_time);
    const double cycles =
        m_design.fresh_launches ? k_share_of_load_time * m_base.load_time / (k_blocks_per_cycle * block) : 1;
    // A round of attached servers costs no launch, so more rounds serve them as well as longer ones.
    const int least_cycles = m_design.fresh_launches ? 2 : 1;
    workload.blocks =
        is_brief ? 1 : k_blocks_per_cycle * std::clamp(static_cast<int>(cycles), least_cycles, 4);
    co_return workload;
  }

  TimedRound plan_round(int round) {
    const std::array names{m_base.name, m_base.name + std::string(k_null_suffix), m_candidate.name};
    TimedRound planned;
    // An attached server stays warm, so it needs warming only once.
    const bool warm_up = round == 0 || m_base.facts.launched || m_candidate.facts.launched;
    for (int block = warm_up ? 0 : 1; block <= m_workload.blocks; ++block) {
      const std::string body = prose(m_random, m_workload.prompt_words);
      // The requests that are compared follow one another.
      for (std::size_t s = 0; s < m_shapes.size(); ++s) {
        for (const int arm : stats::balanced_order(m_first_order + round, block)) {
          Request request = request_for(m_shapes[s], body);
          request.max_tokens = block == 0 ? std::min(request.max_tokens, 4) : request.max_tokens;
          planned.add(names.at(arm), {static_cast<std::size_t>(arm), s, block != 0}, std::move(request),
                      !m_design.fresh_launches);
        }
      }
    }
    return planned;
  }

  /// Leaves out of later rounds a shape whose metrics are all settled, so that the others get the time.
  void drop_settled_shapes() {
    if (m_count < least_rounds(m_context.plan(), m_context.item())) {
      return;
    }
    const std::vector<Timed> all = judge();
    std::vector<Shape> open = m_shapes;
    std::erase_if(open, [&](Shape shape) {
      return std::ranges::all_of(all, [&](const Timed& timed) {
        return std::ranges::find(k_metrics, timed.row.id, &Metric::id)->shape != shape ||
               needs_no_more_rounds(timed.row, m_context);
      });
    });
    m_shapes = open.empty() ? m_shapes : open;
  }

  Task<std::optional<Rows>> time_round() {
    drop_settled_shapes();
    TimedRound round = plan_round(m_count++);
    const std::optional<ArmDeath> death = co_await round.run(m_context, m_conditions);
    if (death) {
      co_return rows_after_death((death->arm == 2 ? m_candidate : m_base).name, death->arm == 2, death->reply,
                                 death->log);
    }
    const std::vector<TimedRound::Slot>& slots = round.slots();
    const Observation& observation = round.observation();
    m_measuring += observation.took - observation.launching;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      m_telemetry.at(slots[i].arm).add(observation.replies.at(i).telemetry.value_or(Telemetry()));
    }
    for (std::size_t m = 0; m < k_metrics.size(); ++m) {
      std::array<std::vector<std::optional<double>>, 3> speeds;
      for (std::size_t i = 0; i < slots.size(); ++i) {
        const Shape shape = m_shapes.at(slots[i].workload);
        if (shape == Shape::long_prompt) {
          m_design.prompt_tokens = observation.replies[i].usage.prompt_tokens;
        }
        if (shape == k_metrics.at(m).shape && slots[i].is_timed) {
          speeds.at(slots[i].arm).push_back(k_metrics.at(m).speed_of(observation.replies[i]));
        }
      }
      if (std::vector<stats::Round> blocks = complete_blocks(speeds); !blocks.empty()) {
        m_blocks.at(m).push_back(std::move(blocks));
      }
    }
    co_return std::nullopt;
  }

  std::vector<Timed> judge() const {
    const SpeedDesign design = m_conditions.applied_to(m_design);
    std::vector<Timed> result;
    for (std::size_t m = 0; m < k_metrics.size(); ++m) {
      if (m_context.item().wants(k_metrics.at(m).id)) {
        const std::vector<stats::Round> rounds = stats::summarize_blocks(m_blocks.at(m));
        result.push_back({speed_row(k_metrics.at(m), rounds, design), rounds});
        result.back().row.data.set("telemetry", Json::object({{"base", m_telemetry[0].summary()},
                                                              {"null", m_telemetry[1].summary()},
                                                              {"new", m_telemetry[2].summary()}}));
      }
    }
    return result;
  }

  bool time_is_up(int rounds) const {
    const bool is_quick = is_quick_comparison(m_context);
    const bool is_limited = is_quick || (m_context.depth() == Depth::standard && !m_context.time_left());
    return is_limited && !m_context.item().rounds && rounds >= m_design.looks[1] &&
           m_measuring > (is_quick ? k_quick_measuring_time : k_standard_measuring_time);
  }

  Context& m_context;
  Arm m_base;
  Arm m_candidate;
  stats::Random m_random;
  int m_first_order;
  SpeedDesign m_design;
  RoundConditions m_conditions;
  Workload m_workload;
  Seconds m_measuring{};
  std::vector<Shape> m_shapes;
  std::array<Telemetry, 3> m_telemetry;
  /// For each metric, this holds the blocks of each round.
  std::array<std::vector<std::vector<stats::Round>>, stats::k_speed_metrics> m_blocks;
  int m_count = 0;
};

} // namespace

Task<Rows> check_speed(Context& context) {
  if (context.item().bench || context.plan().arm(context.item().arm).is_benchmark()) {
    co_return co_await run_bench(context);
  }
  if (!context.plan().arm(context.item().base).recording.empty()) {
    co_return Rows{{.id = "speed.decode",
                    .status = Status::skip,
                    .reason = "not_recorded",
                    .summary = "only a running baseline can be timed in turn with the new arm"}};
  }
  Arm candidate = co_await probe_capabilities(context, context.item().arm);
  Arm base = co_await probe_capabilities(context, context.item().base);

  if (!base.facts.generates || !candidate.facts.generates) {
    co_return Rows{{.id = "speed.decode",
                    .status = Status::skip,
                    .reason = "not_applicable",
                    .summary = "the model only embeds"}};
  }
  Speed speed(context, std::move(base), std::move(candidate));
  co_return co_await speed.run();
}

} // namespace assay::checks
