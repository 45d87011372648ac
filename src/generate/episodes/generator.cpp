#include "generate/episodes/generator.hpp"

#include "base/utf8.hpp"
#include "generate/episodes/text.hpp"
#include "generate/episodes/values.hpp"

#include <map>

namespace assay {

namespace {

const std::vector<std::string> k_tool_names{"f",    "get_time",  "get_time_zone",  "save",
                                            "Bash", "read-file", "mcp__db__query", "x2"};

/// The mirror's choice leads by so much that none of these may change what it says.
const std::vector<Json::Member> k_harmless_options{{"temperature", 0.7},
                                                   {"temperature", 1.5},
                                                   {"top_k", 1},
                                                   {"top_k", 40},
                                                   {"top_p", 0.5},
                                                   {"top_p", 1},
                                                   {"min_p", 0.2},
                                                   {"typical_p", 0.9},
                                                   {"seed", 0},
                                                   {"seed", 2'147'483'647},
                                                   {"repeat_penalty", 1.1},
                                                   {"repeat_last_n", 0},
                                                   {"presence_penalty", 1.5},
                                                   {"presence_penalty", -0.5},
                                                   {"frequency_penalty", 0.1},
                                                   {"top_n_sigma", 2},
                                                   {"xtc_probability", 0.5},
                                                   {"mirostat", 2},
                                                   {"dynatemp_range", 0.3}};

/// Each of these leaves a known set of a coin's faces.
const std::vector<Json::Member> k_telling_options{{"temperature", 0},
                                                  {"top_k", 1},
                                                  {"top_k", 2},
                                                  {"top_p", 0.4},
                                                  {"top_p", 0.7},
                                                  {"min_p", 0.5},
                                                  {"min_p", 0.8},
                                                  {"seed", 1234},
                                                  {"seed", 0},
                                                  {"logit_bias", true},
                                                  {"presence_penalty", 1.5},
                                                  {"frequency_penalty", 0.8},
                                                  {"repeat_penalty", 1.2}};

/// Each of these makes a reply greedy at any temperature that is generated.
const std::vector<Json::Member> k_greedy_options{{"top_k", 1}, {"top_p", 0.3}, {"min_p", 0.9}};

/// Each of these changes a greedy reply's draws, and nothing else in it.
const std::vector<Json::Member> k_unseating_options{
    {"logit_bias", true}, {"presence_penalty", 1.5}, {"repeat_penalty", 1.2}};

/// OpenAI's protocol allows no more.
constexpr std::size_t k_most_stops = 4;

class EpisodeGenerator {
public:
  explicit EpisodeGenerator(stats::Random& random)
      : m_random(random), m_percent(random.pick(std::array{20U, 35U, 50U, 65U})) {
    for (std::size_t left = random.below(4); left > 0; --left) {
      m_text_kinds.push_back(random.below(text_kind_count()));
    }
  }

  EpisodeSpec episode() {
    const std::size_t kind = m_random.below(40);
    if (kind < 14) {
      return {{kind < 8 ? request() : lone_turn()}};
    }
    if (kind < 34) {
      return variations();
    }
    return kind < 38 ? several(kind >= 36) : cache_walk();
  }

private:
  bool one_in(std::size_t count) { return m_random.below(count) == 0; }
  int number(int least, int most) { return least + static_cast<int>(m_random.below(most - least + 1)); }
  std::string text() { return awkward_text(m_random, m_text_kinds); }

  std::string filler(int least_bytes, int most_bytes) {
    const int bytes = number(least_bytes, most_bytes);
    return filler_text(m_random, bytes);
  }

  std::string paragraph() {
    const std::string ending = filler(16, 48);
    const int digits = number(10, 99);
    return fmt::format(" {}\n{}é{}.", filler(4, 20), digits, ending);
  }

  /// True in most requests of an episode that has this feature. `weight` scales how many episodes have it.
  bool uses(std::string_view feature, double weight = 1) {
    const auto [entry, is_new] = m_features.try_emplace(std::string(feature));
    if (is_new) {
      entry->second = static_cast<double>(m_random.below(100)) < m_percent * weight;
    }
    return entry->second && (is_new || !one_in(4));
  }

  template <typename Enum>
  std::vector<Enum> some_of(double weight) {
    std::vector<Enum> chosen;
    for (const std::string_view name : enum_names(Enum{})) {
      if (uses(name, weight)) {
        chosen.push_back(*enum_named<Enum>(name));
      }
    }
    return chosen;
  }

  /// Engines change paths at powers of two, so most lengths lie beside one.
  int length() {
    const int size = m_random.pick(std::array{64, 128, 256, 512, 512, 512, 1024, 1024, 2048});
    return one_in(2) ? size + number(-2, 2) : number(1, one_in(8) ? 2 * size : size);
  }

  CallSpec call() {
    CallSpec call{m_random.pick(k_tool_names),
                  random_object(m_random, m_text_kinds, uses("varied values", 2))};
    // Most real tools take a plain number too.
    if (one_in(2)) {
      call.arguments.set("count", number(0, 99'999));
    }
    return call;
  }

  TurnSpec turn(bool is_past) {
    TurnSpec turn;
    turn.reasoning = uses("reasoning", 1.3) ? text() : "";
    for (int left = uses(is_past ? "past calls" : "calls", is_past ? 1.5 : 1)
                        ? (uses("several calls") ? number(2, 3) : 1)
                        : 0;
         left > 0; --left) {
      turn.calls.push_back(call());
      turn.calls.back().result = is_past && !one_in(6) ? text() : "";
    }
    if (turn.calls.empty() ? !one_in(20) : uses("text beside calls")) {
      const std::string more = one_in(2) ? text() : "";
      turn.text = text() + more;
      // A longer text costs little beside the prompt, and shows more of what can befall it.
      turn.text += is_past || one_in(2) ? "" : paragraph();
    }
    return turn;
  }

  void add_prompt(RequestSpec& request) {
    request.filler = uses("filler", 0.7) ? length() : 0;
    request.topic = number(0, 1);
    request.system = uses("system") ? text() : "";
    request.user = uses("user") ? text() : "";
    for (int left = uses("history", 1.3) ? (uses("long history", 0.8) ? number(4, 12) : number(1, 2)) : 0;
         left > 0; --left) {
      request.history.push_back({text(), turn(true)});
    }
    request.ends_with_results = uses("results last");
    for (int left = uses("other tools") ? number(1, 3) : 0; left > 0; --left) {
      request.other_tools.push_back(call());
    }
    request.styles = some_of<SchemaStyle>(0.4);
  }

  /// Returns part of the text, or something that starts as the text ends and so has to be held back.
  std::string stop_for(const std::string& said) {
    const std::vector<Character> all = characters(said);
    std::string stop;
    const bool runs_past = one_in(3);
    const std::size_t size = std::min<std::size_t>(all.size(), number(1, 4));
    const std::size_t start = runs_past ? all.size() - size : m_random.below(all.size() - size + 1);
    for (std::size_t i = start; i < start + size; ++i) {
      stop += all[i].bytes;
    }
    return runs_past || stop.empty() ? stop + "STOP" : stop;
  }

  /// These options can change the prompt.
  void add_form(RequestSpec& request) {
    request.forms = some_of<Form>(0.35);
    request.think = uses("think") ? std::optional(one_in(2)) : std::nullopt;
    request.choice = uses("tool choice", 0.6) ? static_cast<ToolChoice>(number(1, 5)) : ToolChoice::unset;
  }

  void add_sampling(RequestSpec& request) {
    request.options = {};
    if (request.tosses && one_in(6)) {
      request.options = Json::object({m_random.pick(k_unseating_options)});
      return;
    }
    // Most clients set a temperature.
    if (one_in(2)) {
      request.options.set("temperature", m_random.pick(std::array{0.2, 0.7, 1.0, 1.5}));
    }
    if (request.tosses && !one_in(4)) {
      const auto& [name, value] = m_random.pick(k_greedy_options);
      request.options.set(request.options.is_null() ? "seed" : name,
                          request.options.is_null() ? Json(number(0, 9)) : value);
      return;
    }
    for (int left = one_in(2) ? number(1, 3) : 0; left > 0; --left) {
      const auto& [name, value] = m_random.pick(k_harmless_options);
      request.options.set(name, value);
    }
  }

  /// These options leave the prompt as it is.
  void add_options(RequestSpec& request) {
    request.stream = one_in(2);
    if (request.draws) {
      const auto& [name, value] = m_random.pick(k_telling_options);
      request.options = Json::object({{name, value}});
    } else {
      add_sampling(request);
    }
    request.limit = m_random.pick(std::array{0, 0, 0, number(1, 16), number(1, 16), number(17, 90),
                                             k_generous_limit, 2 * k_generous_limit});
    request.stops.clear();
    if (number(0, 4) < 2) {
      request.stops.assign(number(0, 3), "NEVER");
      for (std::size_t i = 1; i < request.stops.size(); ++i) {
        request.stops[i] += std::to_string(i);
      }
      for (int left = number(1, 2); left > 0 && request.stops.size() < k_most_stops; --left) {
        request.stops.push_back(stop_for(request.turn.text));
      }
      m_random.shuffle(request.stops);
    }
    if (request.draws && !request.stops.empty()) {
      request.stops = {"STOP"};
    }
    request.logprobs = one_in(3) ? number(1, 5) : 0;
  }

  void add_behaviour(RequestSpec& request) {
    request.says_nothing = request.turn.text.empty();
    request.in_pieces = uses("pieces", 1.5);
    request.goes_on = uses("goes on", 0.8);
    if (!is_raw(request.api) && uses("format", 0.6)) {
      request.format = random_object(m_random, m_text_kinds, uses("varied values", 2));
      request.turn = {.text = one_in(3) ? "" : "No."};
    } else if (uses("draws", 0.2)) {
      request.draws = true;
    } else if (uses("malformed", 0.2)) {
      request.unoffered = uses("unoffered", 2);
      request.omits = one_in(3) ? 0 : number(1, 40);
    } else if (uses("invalid bytes", 0.1)) {
      const char* after = one_in(2) ? "a" : "";
      request.turn.text += invalid_byte(m_random) + after;
    } else if (uses("long reply", 0.06)) {
      request.turn.text += filler(100, 380);
    } else if (uses("read back", 0.1)) {
      request.reads_back = true;
      request.recites = is_raw(request.api);
      request.filler = request.recites ? length() : request.filler;
    } else {
      request.tosses = !one_in(3);
    }
  }

  Api api() {
    return m_random.pick(std::array{Api::chat, Api::chat, Api::chat, Api::messages, Api::messages,
                                    Api::responses, Api::responses, Api::native_chat, Api::templated,
                                    Api::raw, Api::raw, Api::completions, Api::completions});
  }

  RequestSpec request() {
    RequestSpec request{.api = api(), .turn = turn(false)};
    add_prompt(request);
    add_form(request);
    add_behaviour(request);
    add_options(request);
    return request;
  }

  /// Parsers have more cases than anything else, and a request with nothing but a turn costs least.
  RequestSpec lone_turn() {
    m_text_kinds = {m_random.below(text_kind_count()), m_random.below(text_kind_count())};
    m_features = {{"calls", !one_in(5)}, {"varied values", one_in(2)}};
    return {.api = Api::native_chat,
            .stream = one_in(2),
            .styles = some_of<SchemaStyle>(0.4),
            .turn = turn(false),
            .in_pieces = one_in(2)};
  }

  /// One prompt is sent again with other options, and on other routes. The cache makes that several times
  /// cheaper than a new prompt, and must serve each of them.
  EpisodeSpec variations() {
    RequestSpec next = request();
    const bool is_dear = next.reads_back || next.draws || next.turn.text.size() > 100;
    const bool is_concurrent = one_in(3);
    EpisodeSpec episode{{next}};
    for (int left = is_dear ? 1 : number(4, 8); left > 0; --left) {
      const bool was_raw = is_raw(next.api);
      do {
        next.api = api();
      } while (is_raw(next.api) != was_raw || next.api == Api::templated);
      next.forms.resize(one_in(2) ? 0 : next.forms.size());
      next.goes_on = next.goes_on && one_in(2);
      next.together = is_concurrent && !one_in(3);
      add_options(next);
      episode.requests.push_back(next);
    }
    if (next.tosses && !is_concurrent && one_in(6)) {
      const Json seeded =
          Json::object({{"temperature", 1}, {"seed", m_random.pick(std::array{0, 7, 2'147'483'647})}});
      std::ranges::for_each(episode.requests, [&](RequestSpec& each) { each.options = seeded; });
    }
    return episode;
  }

  /// A later request is often an earlier one again, or its next turn, since those meet the cache.
  EpisodeSpec several(bool is_concurrent) {
    EpisodeSpec episode{{request()}};
    for (int left = number(1, is_concurrent ? (one_in(4) ? 8 : 4) : 3); left > 0; --left) {
      RequestSpec next = request();
      if (one_in(2)) {
        const TurnSpec said = next.turn;
        next = m_random.pick(episode.requests);
        if (!one_in(3)) {
          next.history.push_back({next.user, std::exchange(next.turn, said)});
        }
      }
      next.together = is_concurrent && !one_in(6);
      next.delay_ms = next.together && uses("delays", 1.5) ? number(1, 25) : 0;
      next.slot = uses("slots", 0.4) ? std::optional(number(0, 3)) : std::nullopt;
      episode.requests.push_back(next);
    }
    if (uses("cancel")) {
      RequestSpec& cancelled = episode.requests.at(m_random.below(episode.requests.size() - 1));
      cancelled.stream = true;
      cancelled.cancel_after = number(1, 8);
    }
    return episode;
  }

  /// The prompts of a few topics grow, shrink and displace one another, between operations on the slot.
  EpisodeSpec cache_walk() {
    EpisodeSpec episode;
    const Api api = one_in(3) ? Api::completions : Api::raw;
    const bool operates = !one_in(3);
    std::array<int, 3> lengths{};
    std::optional<int> saved;
    int topic = 0;
    for (int left = number(4, 14); left > 0; --left) {
      int& bytes = lengths.at(topic);
      bytes = one_in(10) ? length() : bytes + (one_in(4) ? number(0, 2) : number(100, 400));
      episode.requests.push_back(
          {.api = api, .stream = one_in(4), .filler = std::max(bytes, 1), .topic = topic, .recites = true});
      const int current = std::exchange(topic, one_in(2) ? topic : (one_in(8) ? 2 : (topic == 0 ? 1 : 0)));
      // A slot is saved early, and restored once it holds something else. Its topic then usually goes on.
      if (operates && one_in(12)) {
        episode.requests.push_back({.operation = one_in(4) ? Operation::unload : Operation::erase_slot});
      } else if (operates && (saved ? one_in(10) : !one_in(3))) {
        episode.requests.push_back({.operation = Operation::save_slot});
        saved = current;
      } else if (saved && one_in(saved == current ? 8 : 2)) {
        episode.requests.push_back({.operation = Operation::restore_slot});
        topic = one_in(4) ? topic : *saved;
      }
    }
    return episode;
  }

  stats::Random& m_random;
  unsigned m_percent; ///< About this share of the features is on.
  std::vector<std::size_t> m_text_kinds;
  std::map<std::string, bool> m_features;
};

} // namespace

EpisodeSpec random_episode(stats::Random random) {
  return EpisodeGenerator(random).episode();
}

} // namespace assay
