#include "checks/reference/client.hpp"

#include <cmath>
#include <set>

namespace assay::checks {

namespace {

using reference::Rounding;

/// One question may take at most this share of the remaining budget.
constexpr double k_budget_share = 0.5;

/// This many top tokens include a rounded run's choice, and the choice of an engine that gives no lists.
constexpr int k_top = 2;

Task<Observation> observe(Context& context, const Arm& arm, reference::Question question) {
  const Weights& weights = arm.facts.weights;
  if (weights.local.empty() || !weights.altered_by.empty()) {
    throw skipped("not_observable",
                  weights.local.empty()
                      ? "the files that the engine loaded cannot be read from here"
                      : fmt::format("the model is more than its file, since it has {}", weights.altered_by));
  }
  question.model = weights.local;
  question.device = context.plan().device;
  const Context::Sharing sharing(context);
  const Probe probe =
      Probe::in_turn("", {{.action = Action::consult, .arguments = {.question = std::move(question)}}});
  Observation observation = co_await context.observe(probe);
  const Reply& reply = observation.replies.at(0);
  if (!reply.consulted) {
    throw Finding{.status = Status::error, .reason = "device", .summary = reply.error};
  }
  if (!reply.consulted->refusal.empty()) {
    const std::string name = fs::path(weights.local).filename().string();
    throw skipped("unsupported", replace_all(reply.consulted->refusal, weights.local, name));
  }
  co_return observation;
}

template <typename Visit>
void for_each_token(Passages& passages, Visit visit) {
  for (Passage& passage : passages) {
    for (auto* steps : {&passage.steps, &passage.other_steps}) {
      for (Step& step : *steps) {
        visit(step.chosen);
        std::ranges::for_each(step.top, visit);
      }
    }
  }
}

/// Returns how many more tokens the arm made of every prompt, if that is one or minus one. Such a difference
/// comes from the BOS token.
int common_surplus(const Passages& passages, const reference::Tokenization& own) {
  std::set<std::ptrdiff_t> surpluses;
  for (std::size_t i = 0; i < passages.size(); ++i) {
    surpluses.insert(passages[i].prompt_tokens.value_or(0) - std::ssize(own.texts.at(i)));
  }
  return surpluses.size() == 1 && std::abs(*surpluses.begin()) == 1 ? static_cast<int>(*surpluses.begin())
                                                                    : 0;
}

void give_prompts_ids(Passages& passages, const reference::Tokenization& own) {
  const int surplus = common_surplus(passages, own);
  for (std::size_t i = 0; i < passages.size(); ++i) {
    std::vector<int> ids = own.texts.at(i);
    const bool agrees = !passages[i].prompt_tokens || passages[i].prompt_tokens == std::ssize(ids) + surplus;
    // The engine's choice of BOS is accepted if the file does not specify one, or if a template also has one.
    const bool is_open = !own.bos_is_stated || passages[i].is_rendered;
    if (is_open && surplus < 0 && own.adds_bos) {
      ids.erase(ids.begin());
    } else if (is_open && surplus > 0 && !own.adds_bos && own.bos) {
      ids.insert(ids.begin(), *own.bos);
    }
    passages[i].sequence.ids = agrees ? ids : std::vector<int>();
  }
}

} // namespace

Task<reference::Answer> ask_reference(Context& context, const Arm& arm, reference::Question question) {
  const Observation observation = co_await observe(context, arm, std::move(question));
  co_return *observation.replies[0].consulted;
}

ReferenceClient::ReferenceClient(Context& context, const Arm& arm)
    : m_context(context), m_arm(arm),
      m_allowed(context.plan().reference_budget.value_or(Seconds(by_depth(context.depth(), 60, 300, 1800)))) {
}

Task<bool> ReferenceClient::open() {
  const reference::Question question{.describes = true};
  m_model = (co_await ask_reference(m_context, m_arm, question)).description;
  co_return true;
}

std::vector<Rounding> ReferenceClient::roundings() const {
  // A GPU's kernels may sum in float16, which loses about as much as bfloat16 does.
  const bool on_gpu =
      std::ranges::any_of(m_arm.facts.identity.devices, [](const std::string& d) { return d != "cpu"; });
  return on_gpu && m_model.rounding != Rounding::bfloat16 ? std::vector{m_model.rounding, Rounding::bfloat16}
                                                          : std::vector{m_model.rounding};
}

void ReferenceClient::require_time(std::size_t tokens, std::size_t variants) const {
  const Seconds cost(m_model.seconds_per_pass +
                     (m_model.seconds_per_token * static_cast<double>(tokens * variants)));
  const std::string estimate =
      fmt::format("the reference would take about {} more on the {}", format_duration(cost), m_model.device);
  if (const auto left = m_context.time_left(); left && cost > *left * k_budget_share) {
    throw skipped("budget", estimate + "; a larger --budget runs it");
  }
  if (m_spent + cost > m_allowed) {
    Finding finding = skipped("budget", fmt::format("{}; --reference-budget {:.0f}m runs it", estimate,
                                                    std::ceil(1.5 * (m_spent + cost).count() / 60)));
    finding.data.set("past_reference_budget", true);
    throw Finding(finding);
  }
}

Task<reference::Tokenization> ReferenceClient::tokenize(const Passages& passages,
                                                        std::vector<std::string> tokens) {
  reference::Question question{.tokens = std::move(tokens)};
  std::ranges::transform(passages, std::back_inserter(question.texts), &Passage::prompt);
  try {
    co_return (co_await ask_reference(m_context, m_arm, question)).tokenization;
  } catch (const Finding&) {
    if (!m_arm.token_ids) {
      throw;
    }
  }
  // The reference may support a model's network but not its tokenizer.
  reference::Tokenization by_engine{.tokens = std::vector(question.tokens.size(), -1)};
  for (const std::string& text : question.texts) {
    const Request request{.action = Action::tokenize, .input = {text}};
    by_engine.texts.push_back((co_await m_context.ask(m_arm.name, request)).ids);
  }
  co_return by_engine;
}

/// gpt-oss does not round the ends of YaRN's ramp, but llama.cpp and mlx-lm do for every model. Either is
/// right.
Task<bool> ReferenceClient::is_nearer_truncated(const Passages& passages) {
  const std::vector<reference::Variant> readings{{}, {.truncates_yarn = true}};
  const auto predictions = co_await predict(passages, readings);
  int votes = 0;
  for (std::size_t i = 0; i < passages.size(); ++i) {
    const std::vector<double> stated = passages[i].distances_from(predictions[0][i]);
    const std::vector<double> truncated = passages[i].distances_from(predictions[1][i]);
    for (std::size_t position = 0; position < stated.size(); ++position) {
      votes += truncated[position] < stated[position] ? 1 : -1;
    }
  }
  co_return votes > 0;
}

Task<Passages> ReferenceClient::score(Passages passages) {
  if (passages.empty()) {
    co_return passages;
  }
  std::set<std::string> unique;
  for_each_token(passages, [&](const Token& token) {
    if (!token.id && !token.opaque) {
      unique.insert(token.text);
    }
  });
  const std::vector<std::string> texts(unique.begin(), unique.end());
  const reference::Tokenization own = co_await tokenize(passages, texts);
  for_each_token(passages, [&](Token& token) {
    if (!token.id && !token.opaque) {
      token.id = own.tokens.at(std::ranges::lower_bound(texts, token.text) - texts.begin());
    }
    token.id = token.id >= 0 && token.id < m_model.vocabulary ? token.id : std::nullopt;
  });
  give_prompts_ids(passages, own);
  std::ranges::for_each(passages, &Passage::complete_sequence);
  std::erase_if(passages, [](const Passage& passage) { return passage.sequence.asked.empty(); });
  if (passages.empty()) {
    co_return passages;
  }

  if (m_model.has_untruncated_yarn && !m_truncates_yarn) {
    m_truncates_yarn = co_await is_nearer_truncated(passages);
  }
  std::vector<reference::Variant> variants(1);
  for (const Rounding rounding : roundings()) {
    variants.push_back({rounding});
  }
  const auto predictions = co_await predict(passages, variants, k_top);
  for (std::size_t i = 0; i < passages.size(); ++i) {
    Passage& passage = passages[i];
    passage.exact = predictions[0][i];
    passage.rounded = predictions[1][i];
    if (predictions.size() > 2 &&
        passage.mean_shift_of(predictions[2][i]) > passage.mean_shift_of(passage.rounded)) {
      passage.rounded = predictions[2][i];
    }
  }
  co_return passages;
}

Task<std::vector<reference::Predictions>>
ReferenceClient::predict(const Passages& passages, std::vector<reference::Variant> variants, int top) {
  for (reference::Variant& variant : variants) {
    variant.truncates_yarn = m_truncates_yarn.value_or(variant.truncates_yarn);
  }
  reference::Question question{.variants = std::move(variants), .top = top};
  std::size_t tokens = 0;
  for (const Passage& passage : passages) {
    tokens += question.sequences.emplace_back(passage.sequence).ids.size();
  }
  require_time(tokens, question.variants.size());
  m_context.activity = {
      fmt::format("scoring {} in {}", count_of(tokens, "token"), count_of(question.variants.size(), "way"))};
  const Observation observation = co_await observe(m_context, m_arm, std::move(question));
  m_spent += observation.took;
  const reference::Answer& answer = *observation.replies[0].consulted;
  m_model.device = answer.description.device;
  m_model.passed_over = answer.description.passed_over;
  co_return answer.variants;
}

} // namespace assay::checks
