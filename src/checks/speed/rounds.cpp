#include "checks/speed/rounds.hpp"

#include "generate/prose.hpp"

#include <cmath>

namespace assay::checks {

namespace {

constexpr int k_opening_words = 6;
constexpr int k_warm_up_tokens = 4;
constexpr Seconds k_open_loop_time{5};

/// A longer pause between logged requests is cut to this.
constexpr Seconds k_longest_pause{10};

int requests_for(const Cell& cell, const Bench& bench) {
  if (cell.rate) {
    return bench.requests.value_or(std::max(8, static_cast<int>(*cell.rate * k_open_loop_time.count())));
  }
  return std::max(cell.concurrency, bench.requests.value_or(2 * cell.concurrency));
}

std::vector<double> poisson_times(stats::Random& random, double rate, int count) {
  constexpr std::size_t steps = std::size_t{1} << 30U;
  std::vector<double> times{0};
  while (std::ssize(times) < count) {
    times.push_back(times.back() - (std::log(static_cast<double>(random.below(steps) + 1) / steps) / rate));
  }
  return times;
}

} // namespace

std::vector<Cell> cells_of(const Bench& bench, Depth depth) {
  const auto or_else = [](const std::vector<int>& values, int fallback) {
    return values.empty() ? std::vector{fallback} : values;
  };
  std::vector<Cell> cells;
  for (const int prompt : or_else(bench.prompts, by_depth(depth, 128, 512, 512))) {
    for (const int cached : or_else(bench.depths, 0)) {
      for (const int concurrency :
           bench.rates.empty() ? or_else(bench.concurrencies, 1) : bench.concurrencies) {
        cells.push_back({prompt, cached, concurrency});
      }
      for (const double rate : bench.rates) {
        cells.push_back({prompt, cached, 1, rate});
      }
    }
  }
  return cells;
}

std::vector<Cell> cells_of(const Bench& bench, const Traffic& traffic) {
  constexpr int bytes_a_token = 4;
  std::vector<Cell> cells = cells_of({.prompts = {1 + (traffic.typical_bytes / bytes_a_token)},
                                      .concurrencies = bench.concurrencies,
                                      .rates = bench.rates},
                                     Depth::standard);
  if (traffic.keeps_times) {
    cells = {{.prompt = cells[0].prompt, .rate = 0}};
  }
  std::ranges::for_each(cells, [](Cell& cell) { cell.is_logged = true; });
  return cells;
}

Rounds::Rounds(Context& context, const Arm& base, const std::vector<std::string>& others,
               std::vector<Cell> cells, std::string_view purpose)
    : m_context(context), m_is_program(base.is_program()),
      m_is_chat(context.item().asking.chat.value_or(!base.raw.works)),
      m_names{base.name, base.name + std::string(k_null_suffix)},
      m_cells(m_is_program ? std::vector<Cell>(1) : std::move(cells)), m_random(context.random(purpose)) {
  m_names.insert(m_names.end(), others.begin(), others.end());
  m_measurements.assign(m_cells.size(), std::vector<Measurements>(m_names.size()));
}

/// Arms may share a server, so every request of every arm has an opening of its own.
Request Rounds::load_for(const Cell& cell, const std::string& shared, const std::string& body, int requests,
                         int tokens) {
  Request request{.action = Action::load,
                  .input = m_is_chat ? chat_prompt(body) : Prompt{body},
                  .max_tokens = tokens,
                  .cold = cell.depth == 0,
                  .options = Json::object({{"ignore_eos", true}}),
                  .arguments = {.load = Load{shared, cell.concurrency}}};
  while (std::ssize(request.texts) < requests) {
    request.texts.push_back(random_words(m_random, k_opening_words));
  }
  return request;
}

/// Each round takes the next stretch of the log, and all arms of a round get the same one.
Request Rounds::logged_load(const Cell& cell, int tokens) {
  const Traffic& traffic = *m_context.item().traffic;
  const std::size_t size = traffic.entries.size();
  const int usual = traffic.keeps_times ? by_depth(m_context.depth(), 8, 16, 64) : 4 * cell.concurrency;
  const std::size_t count = std::min<std::size_t>(size, m_context.item().bench->requests.value_or(usual));
  const std::size_t first = count * (m_count % (size / count));
  Load load{.concurrency = cell.concurrency};
  // An attached server keeps its cache from round to round.
  const std::string opening = random_words(m_random, k_opening_words) + " ";
  for (std::size_t i = first; i < first + count; ++i) {
    load.clients.push_back(traffic.request(i));
    load.clients.back().opening = opening;
    if (traffic.keeps_times) {
      const double gap = i == first ? 0 : *traffic.entries[i].time - *traffic.entries[i - 1].time;
      load.schedule.push_back((i == first ? 0 : load.schedule.back()) +
                              std::clamp(gap, 0.0, k_longest_pause.count()));
    }
  }
  return {.action = Action::load, .max_tokens = tokens, .arguments = {.load = load}};
}

Task<std::optional<ArmDeath>> Rounds::add_round() {
  const Bench bench = m_context.item().bench.value_or(Bench());
  const int tokens = bench.tokens.value_or(by_depth(m_context.depth(), 32, 128, 128));
  TimedRound round;
  const auto add = [&](TimedRound::Slot slot, Request request) {
    // An arm's turn starts with its warm-up, so that is the request which waits.
    const bool attached = !m_context.plan().arm(m_names[slot.arm == k_null ? k_base : slot.arm]).launched();
    round.add(m_names[slot.arm], slot, std::move(request), attached && !slot.is_timed);
  };
  for (std::size_t c = 0; c < m_cells.size(); ++c) {
    const Cell& cell = m_cells[c];
    const std::vector<std::size_t> order = stats::williams_order(m_names.size(), m_count + c);
    const int requests = cell.is_logged
                             ? static_cast<int>(logged_load(cell, tokens).arguments.load->clients.size())
                             : requests_for(cell, bench);
    const std::string body =
        m_is_program ? "" : " " + prose(m_random, std::max(1, cell.prompt - k_opening_words));
    const std::vector<double> schedule =
        cell.rate > 0 ? poisson_times(m_random, *cell.rate, requests) : std::vector<double>();
    // A benchmark warms itself up, but its first run also reads the model from disk and compiles kernels.
    for (const std::size_t arm : m_is_program&& m_count == 0 ? order : std::vector<std::size_t>()) {
      add({arm, c, false}, {.action = Action::benchmark});
    }
    for (const std::size_t arm : order) {
      if (m_is_program) {
        add({arm, c, true}, {.action = Action::benchmark});
        continue;
      }
      // This warms up the shape and, at a depth, leaves the context in every slot.
      std::string shared;
      if (cell.depth > 0) {
        shared = prose(m_random, std::max(1, cell.depth - k_opening_words));
        shared = fmt::format("{} {} ", random_words(m_random, k_opening_words), shared);
      }
      add({arm, c, false}, load_for(cell, shared, cell.depth > 0 ? "." : std::string(head(body, 400)),
                                    cell.concurrency, k_warm_up_tokens));
      Request timed =
          cell.is_logged ? logged_load(cell, tokens) : load_for(cell, shared, body, requests, tokens);
      if (timed.arguments.load->schedule.empty()) {
        timed.arguments.load->schedule = schedule;
      }
      add({arm, c, true}, std::move(timed));
    }
  }
  const std::optional<ArmDeath> death = co_await round.run(m_context, m_conditions);
  if (death) {
    co_return death;
  }
  const std::vector<Reply>& replies = round.observation().replies;
  for (std::size_t i = 0; i < round.slots().size(); ++i) {
    if (const TimedRound::Slot& slot = round.slots()[i]; slot.is_timed) {
      m_measurements[slot.workload][slot.arm].add(m_count, m_cells[slot.workload], tokens, replies[i],
                                                  m_is_program ? nullptr : &replies[i - 1]);
    }
  }
  ++m_count;
  co_return std::nullopt;
}

std::vector<stats::Round> Rounds::paired(std::size_t cell, std::size_t arm, const std::string& metric) const {
  const auto speeds_of = [&](std::size_t index) {
    const auto& speeds = of(cell, index).speeds;
    return speeds.contains(metric) ? speeds.at(metric) : std::map<int, double>();
  };
  const auto null = speeds_of(k_null);
  const auto own = speeds_of(arm);
  std::vector<stats::Round> rounds;
  for (const auto& [round, base] : speeds_of(k_base)) {
    if (null.contains(round) && own.contains(round)) {
      rounds.push_back({base, null.at(round), own.at(round)});
    }
  }
  return rounds;
}

SpeedDesign Rounds::design(int comparisons) const {
  SpeedDesign design = m_conditions.applied_to(design_of(m_context));
  design.comparisons = comparisons;
  design.fresh_launches = m_context.plan().arm(m_names[k_base]).launched();
  return design;
}

} // namespace assay::checks
