#include "base/stats/random.hpp"
#include "features/campaign/scenarios.hpp"

namespace assay::features {

namespace {

using Words = std::vector<std::string>;

constexpr int k_of_each_kind = 4;
constexpr int k_reply_tokens = 48;

struct Quiz {
  std::string question;
  Words answers; ///< Each earns its share of the grade.
};

/// Picks `count` different words.
Words some(stats::Random& random, const char* words, std::size_t count) {
  Words all = split(words, ' ');
  random.shuffle(all);
  all.resize(count);
  return all;
}

constexpr const char* k_things =
    "apple river candle window garden pencil mirror basket ladder violin pillow anchor "
    "carrot helmet lantern blanket hammer kettle saddle bucket";
constexpr const char* k_names = "Anna Boris Clara David Elena Felix Greta Hugo Irene Jonas";
constexpr const char* k_cities = "Lisbon Oslo Dublin Vienna Cairo Lima Toronto Kyoto";

Quiz copying(stats::Random& random) {
  const Words words = some(random, k_things, 6);
  return {"Repeat these words exactly: " + join(words, ", "), words};
}

Quiz counting(stats::Random& random) {
  const auto first = static_cast<int>(11 + random.below(70));
  Quiz quiz{
      fmt::format("Continue the sequence with five more numbers: {}, {}, {},", first, first + 1, first + 2)};
  for (int next = first + 3; next < first + 8; ++next) {
    quiz.answers.push_back(std::to_string(next));
  }
  return quiz;
}

Quiz reading_back(stats::Random& random) {
  const Words names = some(random, k_names, 2);
  const Words cities = some(random, k_cities, 2);
  const Words things = some(random, k_things, 2);
  return {
      fmt::format(
          "{0} lives in {2} and owns a {4}. {1} lives in {3} and owns a {5}.\nWhere does {1} live, and what "
          "does {1} own?",
          names[0], names[1], cities[0], cities[1], things[0], things[1]),
      {cities[1], things[1]}};
}

Quiz adding(stats::Random& random) {
  const auto a = static_cast<int>(2 + random.below(8));
  const auto b = static_cast<int>(10 + random.below(9));
  return {fmt::format("What is {} + {}?", b, a), {std::to_string(a + b)}};
}

/// Asks about three of some pairs, each written as "given:answer".
Quiz recalling(stats::Random& random, const char* pairs, std::string_view opening) {
  Words given;
  Quiz quiz;
  for (const std::string& pair : some(random, pairs, 3)) {
    given.push_back(split(pair, ':')[0]);
    quiz.answers.push_back(split(pair, ':')[1]);
  }
  quiz.question = fmt::format("{} {}, {} and {}?", opening, given[0], given[1], given[2]);
  return quiz;
}

Quiz capitals(stats::Random& random) {
  return recalling(
      random,
      "France:Paris Japan:Tokyo Italy:Rome Spain:Madrid Egypt:Cairo Germany:Berlin Russia:Moscow "
      "Greece:Athens Norway:Oslo Peru:Lima Kenya:Nairobi Poland:Warsaw",
      "What are the capitals of");
}

Quiz opposites(stats::Random& random) {
  return recalling(random,
                   "hot:cold up:down day:night fast:slow wet:dry rich:poor early:late strong:weak full:empty "
                   "black:white inside:outside true:false",
                   "What are the opposites of");
}

} // namespace

Scenarios quick_suite(std::int64_t seed) {
  const std::vector<std::pair<const char*, Quiz (*)(stats::Random&)>> kinds{
      {"copy", copying}, {"count", counting},    {"read", reading_back},
      {"add", adding},   {"capitals", capitals}, {"opposites", opposites}};
  stats::Random random(static_cast<std::uint64_t>(seed), "quick suite");
  Scenarios all;
  for (int number = 1; number <= k_of_each_kind; ++number) {
    for (const auto& [kind, make] : kinds) {
      const Quiz quiz = make(random);
      Scenario& scenario =
          all.emplace_back(Scenario{.name = fmt::format("{}-{}", kind, number),
                                    .suites = {"quick"},
                                    .prompts = {quiz.question},
                                    .turns = 1,
                                    .tokens = k_reply_tokens,
                                    .solution = Solution{.reply = join(quiz.answers, ", ")}});
      for (const std::string& answer : quiz.answers) {
        scenario.checks.push_back(Json::object(
            {{"name", "says " + answer}, {"matches", Json::array({R"((?i)\b)" + answer + R"(\b)"})}}));
      }
      scenario.spoiled = {{.reply = join({quiz.answers.begin() + 1, quiz.answers.end()}, ", ")}};
    }
  }
  return all;
}

} // namespace assay::features
