#include "checks/search/judging.hpp"

#include "base/pattern.hpp"
#include "checks/search/fitting.hpp"
#include "oracle/invariants.hpp"
#include "oracle/json_schema.hpp"
#include "oracle/mirror/cache_model.hpp"
#include "oracle/mirror/draws.hpp"
#include "protocol/check_ids.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_route_cause =
    "The route converts the conversation wrongly, or drops a part or an option.";

bool has_parts(const RequestSpec& spec) {
  return has(spec.forms, Form::text_parts) || has(spec.forms, Form::split_parts);
}

/// With these forms, and with tools on this route, an engine may rightly add to the prompt.
bool may_add_to_prompt(const RequestSpec& spec) {
  return (spec.api == Api::responses && offers_tools(spec)) ||
         std::ranges::any_of(
             std::array{Form::text_parts, Form::split_parts, Form::developer_role, Form::builtin_tool},
             [&](Form form) { return has(spec.forms, form); });
}

/// A template may itself write a list of parts in fewer tokens than a text. `rendered` counts that prompt.
Finding same_prompt_length(const RequestSpec& spec, const Reply& reply, const std::optional<Reply>& control,
                           std::optional<int> rendered = std::nullopt) {
  const auto own = reply.usage.prompt_tokens;
  const auto plain = control && control->ok() ? control->usage.prompt_tokens : std::nullopt;
  // A template may trim the parts of a text, which loses the space between them.
  const int trimmed =
      has(spec.forms, Form::split_parts) ? 2 + (4 * static_cast<int>(spec.history.size())) : 0;
  if (own <= 0 || !plain || *own == *plain ||
      (may_add_to_prompt(spec) && *own + trimmed >= std::min(*plain, rendered.value_or(*plain)))) {
    return {};
  }
  return failed(*own < *plain ? "prompt_shorter" : "prompt_longer",
                fmt::format("{} prompt tokens, as the plain form of the request has", *plain),
                std::to_string(*own), k_route_cause);
}

/// Returns what the mirror was made to say, and then said, if a grammar pushed it off its script.
std::optional<std::pair<std::string, std::string>> left_its_script(const Target& target,
                                                                   const ObservedRequest& observed) {
  const auto plain = [&](std::string text) {
    for (const model::Marker& marker : target.mirror.markers) {
      text = replace_all(text, marker.text, "");
    }
    std::erase_if(text, [](unsigned char byte) { return byte >= 0x80; });
    return text;
  };
  std::string generated;
  for (const Step& step : observed.reply.steps) {
    generated += step.chosen.opaque ? "" : step.chosen.text;
  }
  const std::string said = plain(observed.scripted.said);
  generated = plain(generated);
  const auto [own, other] = std::ranges::mismatch(said, generated);
  if (own == said.end() || other == generated.end()) {
    return std::nullopt;
  }
  constexpr std::ptrdiff_t context = 16;
  const std::size_t start = std::max<std::ptrdiff_t>(0, own - said.begin() - context);
  return std::pair(said.substr(start, 2 * context), generated.substr(start, 2 * context));
}

class RequestJudge {
public:
  RequestJudge(const Target& target, JudgedEpisode& episode, std::size_t index)
      : m_target(target), m_episode(episode), m_index(index), m_observed(episode.requests[index]),
        m_spec(m_observed.scripted.spec), m_reply(m_observed.reply) {}

  void judge() {
    if (!engine_lived() || m_reply.outcome == Outcome::unsupported || m_reply.outcome == Outcome::abandoned ||
        m_reply.overflowed() || !was_served() || m_spec.operation) {
      return;
    }
    judge_protocol();
    const bool kept_its_limit = !oracle::keeps_its_limit(m_observed.scripted.request, m_reply).fails();
    if (kept_its_limit && prompt_is_right() && m_target.tokens && output_is_right() &&
        m_observed.scripted.expected) {
      const oracle::ExpectedTurn& expected = *m_observed.scripted.expected;
      holds("api.text", FailureStage::ending, oracle::ended_rightly(expected, m_reply));
      holds("api.text", FailureStage::ending, oracle::counted_rightly(expected, m_reply));
      judge_logprobs(expected);
      judge_sequel();
    }
  }

private:
  /// Notes that the check judged this request, and returns whether it passed.
  bool holds(const char* check, FailureStage stage, Finding finding, bool needs_baseline = false) {
    if (m_checks.insert(check).second) {
      ++m_episode.judged[check];
    }
    if (!finding.fails()) {
      return true;
    }
    const std::string rule =
        finding.reason == "malformed" ? finding.signature.at(0) : replace_all(finding.reason, "_", " ");
    m_episode.broken.push_back({check, rule, stage, m_index, std::move(finding), needs_baseline});
    return false;
  }

  bool engine_lived() {
    Observation all{.log = m_episode.log};
    for (const auto& reply : {std::optional(m_reply), m_observed.rendering, m_observed.control,
                              m_observed.sequel, m_observed.sequel_control}) {
      // The replies that follow a death repeat it, and were never asked for.
      if (reply && reply->died() && !reply->wire.path.empty()) {
        all.replies.push_back(*reply);
      }
    }
    // Whether an error leaves an engine hung can be a race, so the error is the rule that is pursued.
    const bool follows_an_error =
        m_reply.outcome == Outcome::hung && m_reply.status != 0 && contains(m_reply.error, "after HTTP");
    if (follows_an_error) {
      Finding finding = oracle::engine_lives(all);
      finding.reason = "error";
      holds(check_id::k_search, FailureStage::status, finding);
    }
    return holds(check_id::k_search, FailureStage::life, oracle::engine_lives(all), follows_an_error) &&
           !m_reply.died();
  }

  bool was_served() {
    static const Pattern lacks_feature(
        R"((?i)not (yet |currently )?(support|implement)|unsupported|raise_exception|jinja)");
    if (m_reply.ok()) {
      return true;
    }
    // A real model's one token may itself be what an engine fails on. Engines rightly differ on a malformed
    // call.
    const bool is_unexplained = m_target.tokens
                                    ? m_spec.omits == 0 || m_spec.unoffered
                                    : m_reply.declined() || (m_observed.control && m_observed.control->ok());
    if (is_unexplained) {
      holds(check_id::k_search, FailureStage::status,
            failed(m_reply.declined() ? "refused" : "error", "an answer", m_reply.trouble(),
                   m_reply.declined() ? "The server refuses a valid request."
                                      : "The server fails on a valid request."),
            lacks_feature.is_in(m_reply.error));
    }
    return false;
  }

  void judge_protocol() {
    holds("api.events", FailureStage::apart, {});
    for (const std::string& violation : m_reply.violations) {
      const Reply alone{.violations = {violation}};
      holds("api.events", FailureStage::apart, oracle::is_well_formed(m_observed.scripted.request, alone));
    }
    for (const auto invariant :
         {oracle::keeps_its_limit, oracle::counts_are_possible, oracle::logprobs_are_consistent}) {
      holds("api.events", FailureStage::apart, invariant(m_observed.scripted.request, m_reply));
    }
  }

  bool prompt_is_right() {
    const std::string prompt = m_observed.rendering ? m_observed.rendering->text : "";
    if (!prompt.empty()) {
      holds("template.content", FailureStage::prompt,
            oracle::parts_arrived(m_observed.scripted.parts, prompt));
    }
    // Without the mirror's tokenizer a list of parts has no least length.
    const int rendered = m_target.tokens && !prompt.empty() ? m_target.tokens->count(prompt) : 0;
    if (m_observed.control &&
        !holds("template.routes", FailureStage::prompt,
               same_prompt_length(m_spec, m_reply, m_observed.control,
                                  has_parts(m_spec) ? std::optional(rendered) : std::nullopt))) {
      return false;
    }
    if (!m_spec.reads_back || m_observed.scripted.expected) {
      return true;
    }
    // What the mirror says before it comes to the start of a short prompt is arbitrary.
    if (const std::string& sent = m_observed.scripted.request.input.prompt; m_spec.recites) {
      const std::string read =
          m_reply.text.substr(m_reply.text.size() - std::min(sent.size(), m_reply.text.size()));
      return m_reply.usage.completion_tokens == model::k_mirror_window &&
             holds("template.content", FailureStage::prompt,
                   oracle::same_prompt(sent, read, "prompt_misread",
                                       "The engine alters a raw prompt, or its cache is wrong."));
    }
    const std::string read = m_target.tokens->prompt_from(m_reply.output());
    if (m_observed.control && m_observed.control->ok() && !may_add_to_prompt(m_spec)) {
      const std::string plain = m_target.tokens->prompt_from(m_observed.control->output());
      holds("template.routes", FailureStage::prompt,
            oracle::same_prompt(oracle::strip(plain), oracle::strip(read), "prompt_differs", k_route_cause));
    }
    std::vector<oracle::PromptPart> visible = m_observed.scripted.parts;
    std::erase_if(visible, [&](const oracle::PromptPart& part) {
      const std::size_t at = part.is_ordered ? read.find(part.tag) : std::string::npos;
      return at == std::string::npos || at + (2 * part.value.dump().size()) > read.size();
    });
    holds("template.content", FailureStage::prompt, oracle::parts_arrived(visible, read));
    return false;
  }

  /// A grammar that refuses a spelling is a milder fault than a parser that misreads it, so it is named.
  Finding blaming_grammar(Finding finding) const {
    if (const auto texts =
            finding.fails() && !m_spec.tosses ? left_its_script(m_target, m_observed) : std::nullopt) {
      finding.failure.cause =
          fmt::format("The grammar refuses the spelling {}, and forces {}. A real model may find another.",
                      in_quotes(texts->first), in_quotes(texts->second));
      finding.data.set("spelling_refused", true);
    }
    return finding;
  }

  Finding format_holds() const {
    const Json schema = m_observed.scripted.request.constraints.schema;
    const auto value = Json::parse(m_reply.text);
    if (m_observed.scripted.expected) {
      return value == m_spec.format
                 ? Finding()
                 : failed("value_changed", printable(m_spec.format.dump()), in_quotes(m_reply.output(), 120),
                          "The schema becomes a grammar that refuses a value which meets it.");
    }
    return m_reply.finish == "length" || (value && oracle::satisfies(*value, schema))
               ? Finding()
               : failed("schema_ignored", "JSON that meets the schema", in_quotes(m_reply.output()),
                        "The schema is ignored on this route.");
  }

  Finding choice_holds() const {
    const auto is_said = [&](const ToolCall& call) { return call.name == m_spec.turn.calls.at(0).name; };
    if (std::ranges::none_of(m_reply.tool_calls, is_said)) {
      return {};
    }
    return failed("choice_ignored", "no call that tool_choice rules out",
                  "a call of " + m_spec.turn.calls[0].name, "tool_choice is accepted and ignored.");
  }

  bool output_is_right() {
    if (m_spec.draws) {
      return holds("options.sampling", FailureStage::output,
                   oracle::drew_as_told(m_observed.scripted.request.options, m_reply));
    }
    if (!m_spec.format.is_null()) {
      return holds("structured.values", FailureStage::output, blaming_grammar(format_holds()));
    }
    if (m_spec.choice == ToolChoice::none || m_spec.choice == ToolChoice::other) {
      return holds("tools.calls", FailureStage::output, choice_holds());
    }
    const auto& expected = m_observed.scripted.expected;
    if (!expected) {
      return true;
    }
    Reply greedy{.text = m_reply.text};
    if (m_spec.tosses) {
      holds("options.sampling", FailureStage::apart,
            oracle::tossed_as_told(m_observed.scripted.request.options, m_reply.text));
      judge_seed();
      greedy.text = oracle::with_likeliest_tosses(m_reply.text);
    }
    const Finding calls = blaming_grammar(oracle::calls_came_out(*expected, m_reply));
    const Finding reasoning = blaming_grammar(oracle::reasoning_came_out(*expected, m_reply));
    return ((expected->calls.empty() && !calls.fails()) ||
            holds("tools.calls", FailureStage::output, calls)) &&
           ((expected->reasoning.empty() && !reasoning.fails()) ||
            holds("reasoning.turns", FailureStage::output, reasoning)) &&
           holds("api.text", FailureStage::output, oracle::text_came_out(*expected, greedy));
  }

  /// Routes may set up their samplers differently, and a batch may share a generator, so neither is compared.
  void judge_seed() {
    const auto sampling_of = [](const ObservedRequest& observed) {
      const RequestSpec& spec = observed.scripted.spec;
      const RequestSpec sampling{
          .api = spec.api, .choice = spec.choice, .options = spec.options, .tosses = spec.tosses};
      return std::pair(to_json(sampling), to_json(observed.scripted.request.input));
    };
    const std::vector<ObservedRequest>& all = m_episode.requests;
    const auto is_concurrent = [](const ObservedRequest& observed) {
      return observed.scripted.spec.together;
    };
    if (!m_spec.options.has("seed") || std::ranges::any_of(all, is_concurrent)) {
      return;
    }
    const auto own = sampling_of(m_observed);
    const auto first =
        std::ranges::find_if(all, [&](const ObservedRequest& other) { return sampling_of(other) == own; });
    holds("options.sampling", FailureStage::apart, oracle::tossed_alike(first->reply.text, m_reply.text));
  }

  /// Entries need not match tokens where a parser, a stop string or a split character comes between.
  void judge_logprobs(const oracle::ExpectedTurn& expected) {
    const ScriptedRequest& scripted = m_observed.scripted;
    const bool is_plain =
        std::ranges::all_of(scripted.said, [](char byte) { return byte >= ' ' && byte <= '~'; });
    if (m_spec.logprobs > 0 && is_plain && !scripted.said.empty() && scripted.said == m_spec.turn.text &&
        m_spec.stops.empty()) {
      const std::vector tokens(scripted.tokens.begin(), scripted.tokens.begin() + expected.tokens);
      holds("api.text", FailureStage::ending, oracle::lists_its_tokens(tokens, m_spec.logprobs, m_reply));
    } else if (m_spec.logprobs > 0 && m_spec.format.is_null() && m_spec.choice == ToolChoice::unset) {
      holds("api.text", FailureStage::ending, oracle::lists_certain_tokens(expected, m_reply));
    }
  }

  void judge_sequel() {
    const auto& sequel = m_observed.sequel;
    if (!sequel || sequel->overflowed() || sequel->died()) {
      return;
    }
    holds("api.history", FailureStage::ending,
          sequel->ok() ? same_prompt_length(m_spec, *sequel, m_observed.sequel_control,
                                            has_parts(m_spec) ? std::optional(0) : std::nullopt)
                       : failed("history_refused", "an answer", sequel->trouble(),
                                "The route does not take its own reply back."),
          !sequel->ok() && m_observed.sequel_control && !m_observed.sequel_control->ok());
  }

  const Target& m_target;
  JudgedEpisode& m_episode;
  std::size_t m_index;
  const ObservedRequest& m_observed;
  const RequestSpec& m_spec;
  const Reply& m_reply;
  std::set<std::string> m_checks;
};

void judge_cache(const Target& target, JudgedEpisode& episode) {
  oracle::CacheModel cache([&](std::string_view text) { return target.tokens->count(text); },
                           target.can(Ability::keeping_displaced_prompts));
  const std::vector<ObservedRequest>& all = episode.requests;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const RequestSpec& spec = all[i].scripted.spec;
    const Request& request = all[i].scripted.request;
    const std::string prompt = all[i].rendering ? all[i].rendering->text : request.input.prompt;
    const bool is_alone = !spec.together && (i + 1 == all.size() || !all[i + 1].scripted.spec.together);
    const bool is_known = all[i].reply.ok() && is_alone && spec.slot == all[0].scripted.spec.slot &&
                          !may_add_to_prompt(spec) &&
                          !same_prompt_length(spec, all[i].reply, all[i].control).fails();
    if (spec.operation) {
      cache.operate(*spec.operation);
    } else if (!is_known) {
      cache.lose_track(prompt);
    } else {
      const std::optional<int> cached = all[i].reply.usage.cached_tokens;
      Finding finding = cache.generate(prompt, cached, spec.recites);
      episode.judged["cache.states"] += cached && i > 0 ? 1 : 0;
      if (finding.fails()) {
        const std::string rule = replace_all(finding.reason, "_", " ");
        episode.broken.push_back(
            {"cache.states", rule, FailureStage::apart, i, std::move(finding), !target.can(Ability::reuse)});
      }
    }
  }
}

} // namespace

void judge_episode(const Target& target, JudgedEpisode& episode) {
  episode.broken.clear();
  episode.judged.clear();
  for (std::size_t i = 0; i < episode.requests.size(); ++i) {
    RequestJudge(target, episode, i).judge();
  }
  if (target.tokens) {
    judge_cache(target, episode);
  }
}

} // namespace assay::checks
