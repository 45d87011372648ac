#include "generated_fault.hpp"

#include "base/stats/random.hpp"

#include <fmt/format.h>

namespace assay::fake {

namespace {

struct Condition {
  std::string name;
  std::function<bool(const Circumstances&)> holds;
};

using C = const Circumstances&;

/// Returns one condition of each kind. Those of different kinds can hold together.
std::vector<Condition> conditions_of(stats::Random& random) {
  const auto one_of = [&](const std::vector<Condition>& kind) { return random.pick(kind); };
  const int least = random.pick(std::array{64, 128, 256, 512, 1024});
  const int start = 24 + static_cast<int>(random.below(1000));
  const int end = start + random.pick(std::array{8, 32, 128});
  const int modulus = random.pick(std::array{2, 8, 32});
  const int rest = static_cast<int>(random.below(modulus));
  const int age = random.pick(std::array{100, 300});
  return {
      one_of({{"streamed", [](C now) { return now.request.stream; }},
              {"whole", [](C now) { return !now.request.stream; }}}),
      one_of({{"chat", [](C now) { return now.request.input.is_chat(); }},
              {"raw", [](C now) { return !now.request.input.is_chat(); }},
              {"OpenAI's routes", [](C now) { return now.request.route == Route::openai; }}}),
      one_of({{"logprobs", [](C now) { return now.request.top_logprobs > 0; }},
              {"no logprobs", [](C now) { return now.request.top_logprobs == 0; }}}),
      one_of({{"cache hit", [](C now) { return now.cached > 16; }},
              {"no cache hit", [](C now) { return now.cached <= 16; }}}),
      one_of({{"in a batch", [](C now) { return now.others > 0; }},
              {"in a full batch", [](C now) { return now.others > 2; }},
              {"after waiting", [](C now) { return now.waited; }}}),
      one_of({{fmt::format("over {} tokens", least), [=](C now) { return now.length > least; }},
              {fmt::format("{} to {} tokens", start, end - 1),
               [=](C now) { return now.length >= start && now.length < end; }},
              {fmt::format("a length of {} in {}", rest, modulus),
               [=](C now) { return now.length % modulus == rest; }}}),
      {"a limit over 16", [](C now) { return now.request.max_tokens > 16; }},
      {fmt::format("after {} requests", age), [=](C now) { return now.served > age; }},
  };
}

} // namespace

GeneratedFault draw_fault(std::uint64_t seed, int number) {
  constexpr std::array effects{"wrong logits", "the end is misread", "the start is misread", "an error",
                               "a crash",      "a token too many",   "text is lost"};
  stats::Random random(seed, fmt::format("fault {}", number));
  std::vector<Condition> all = conditions_of(random);
  random.shuffle(all);
  all.resize(1 + random.below(3));
  const std::size_t effect = random.below(effects.size());
  GeneratedFault fault{.description = effects.at(effect),
                       .one_in = random.pick(std::array<std::size_t, 7>{1, 1, 1, 1, 2, 4, 12}),
                       .effect = static_cast<GeneratedFault::Effect>(effect)};
  for (const auto& [name, holds] : all) {
    fault.description += (fault.conditions.empty() ? ": " : ", ") + name;
    fault.conditions.push_back(holds);
  }
  fault.description += fault.one_in > 1 ? fmt::format(", once in {}", fault.one_in) : "";
  return fault;
}

} // namespace assay::fake
