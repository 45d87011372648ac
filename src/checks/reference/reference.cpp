// Has an arm generate, and compares its output with the reference.

#include "checks/check.hpp"
#include "checks/common/confirmation.hpp"
#include "checks/common/controls.hpp"
#include "checks/parity/parity.hpp"
#include "checks/reference/diagnosis.hpp"
#include "checks/reference/distance.hpp"
#include "generate/corpus.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_distance = "reference.distance";
constexpr const char* k_mistakes = "reference.mistakes";

constexpr std::size_t k_longest_short_prompt = 600;
constexpr int k_short_tokens = 48;
constexpr std::size_t k_long_prompts = 6;
constexpr int k_past_the_window = 40;
constexpr int k_deep_tokens = 1024;
constexpr int k_batches = 3;

struct Findings {
  Finding distance;
  Finding mistakes;
};

/// Compares one arm with the reference, on short prompts or on long ones.
class ReferenceRun {
public:
  /// `length` is that of the long prompts, or 0.
  ReferenceRun(Context& context, const Arm& arm, ReferenceClient& client, int length)
      : m_context(context), m_arm(arm), m_client(client), m_length(length),
        m_count(length > 0 ? k_long_prompts : by_depth<std::size_t>(context.depth(), 6, 12, 24)),
        m_tokens(by_depth(context.depth(), 16, 32, 64)),
        m_random(context.random(fmt::format("reference {}", length))) {
    for (const Prompt& prompt : length > 0 ? std::vector<Prompt>() : parity_corpus()) {
      if (!prompt.is_chat() && prompt.bytes() <= k_longest_short_prompt) {
        m_written.insert(m_written.begin(), prompt.prompt);
      }
    }
  }

  Task<Findings> run() {
    Findings findings;
    try {
      // A failure is confirmed by the next batch, unless it is far beyond doubt.
      for (int batch = 0; batch < k_batches && (batch == 0 || is_open(findings.distance, batch)); ++batch) {
        std::ranges::move(co_await next_passages(), std::back_inserter(m_passages));
        findings.distance = judge_distance(m_passages, m_client.model().has_experts);
      }
    } catch (const Finding& early) {
      findings.distance = m_passages.empty() || early.status == Status::fail ? early : findings.distance;
    }
    const reference::Description& model = m_client.model();
    findings.distance.data.update(Json::object({{"architecture", model.architecture},
                                                {"format", model.format},
                                                {"rounding", name_of(model.rounding)},
                                                {"device", model.device},
                                                {"gpu_passed_over", model.passed_over}}));
    try {
      findings.mistakes = co_await diagnose(findings.distance);
    } catch (const Finding& early) {
      findings.mistakes = early;
    }
    if (const std::string diagnosis = findings.mistakes.data["diagnosis"].text();
        !diagnosis.empty() && findings.distance.status == Status::fail) {
      findings.distance.failure.cause = fmt::format("It {}.", diagnosis);
    }
    co_return findings;
  }

private:
  static bool is_open(const Finding& finding, int batches) {
    const bool is_plain = finding.data["low"].number() > 2 * k_envelopes_allowed;
    return finding.status == Status::unresolved ||
           (finding.status == Status::fail && batches == 1 && !is_plain);
  }

  std::string next_prompt() {
    if (m_written.empty()) {
      return prose(m_random, m_length > 0 ? m_length : k_short_tokens) + "\n\nWhat happened next was";
    }
    const std::string prompt = m_written.back();
    m_written.pop_back();
    return prompt;
  }

  Task<Passages> next_passages() {
    m_client.require_time(m_count * (std::max(m_length, k_short_tokens) + m_tokens),
                          1 + m_client.roundings().size());
    Passages passages;
    for (std::size_t i = 0; i < m_count; ++i) {
      m_context.activity = {"asking " + m_arm.name, i, m_count};
      const Request request = traced_request({next_prompt()}, m_tokens, m_arm.raw.top_logprobs);
      const Reply reply = co_await m_context.ask(m_arm.name, request);
      if (reply.died()) {
        Trial::require_answer(reply);
      }
      if (reply.ok() && !reply.truncated) {
        passages.push_back(Passage::of(request.input.prompt, reply));
      }
    }
    co_return co_await m_client.score(std::move(passages));
  }

  Task<Finding> diagnose(const Finding& distance) {
    const Item& item = m_context.item();
    if (m_passages.size() < 3 || !item.wants(k_mistakes)) {
      co_return skipped(distance.status == Status::skip ? distance.reason : "nothing_compared",
                        distance.summary);
    }
    if (distance.status == Status::fail) {
      co_return co_await explain_distance(m_client, m_passages);
    }
    if (m_context.depth() < policy_of(k_mistakes).min_depth && !is_named(item, k_mistakes)) {
      co_return skipped("depth", "mild mistakes are looked for from --depth standard on");
    }
    const auto fresh = [this] { return next_passages(); };
    co_return co_await screen_for_mistakes(m_client, m_passages, fresh);
  }

  Context& m_context;
  const Arm& m_arm;
  ReferenceClient& m_client;
  int m_length;
  std::size_t m_count;
  int m_tokens;
  stats::Random m_random;
  std::vector<std::string> m_written; ///< These prompts are still to be sent, the next one last.
  Passages m_passages;
};

/// Returns the length of prompts that reach past the model's window, or that a deep run adds, or else 0.
int long_length(const Context& context, const Arm& arm, const reference::Description& model) {
  const bool slides = model.window > 0 && model.window <= by_depth(context.depth(), 0, 1024, 8192);
  const int length =
      slides ? model.window + k_past_the_window : by_depth(context.depth(), 0, 0, k_deep_tokens);
  const int room = arm.facts.context.value_or(arm.facts.context_bound.value_or(model.context));
  return length + (length / 4) + 100 < room ? length : 0;
}

/// With another arm in the reference's place, this is parity, with that arm's noise for an envelope.
Task<Findings> against_trusted_arm(Context& context, const Arm& arm) {
  const Arm trusted = co_await probe_capabilities(context, context.item().reference);
  const Row row = (co_await compare_answers(context, trusted, arm, {})).at(0);
  Finding distance{.status = row.status, .reason = row.reason, .summary = row.summary, .data = row.data};
  if (row.status == Status::fail) {
    distance.failure = {"what the trusted arm gives, within its noise", row.summary,
                        "It computes another function."};
  }
  distance.summary = fmt::format("against arm {}: {}", trusted.name, row.summary);
  co_return Findings{distance,
                     skipped("not_applicable", "an arm that stands in cannot make mistakes on purpose")};
}

/// The key is the case's name.
using FindingsByCase = std::map<std::string, Findings>;

Task<FindingsByCase> findings_of_arm(Context& context, std::string name) {
  FindingsByCase report;
  try {
    const Arm arm = co_await probe_capabilities(context, name);
    if (!arm.facts.generates) {
      throw skipped("not_applicable", "the model only embeds");
    }
    if (!context.item().reference.empty()) {
      report[""] = co_await against_trusted_arm(context, arm);
      co_return report;
    }
    if (!arm.raw.works) {
      throw skipped("not_observable", "the engine takes no raw prompts");
    }
    ReferenceClient client(context, arm);
    co_await client.open();
    ReferenceRun short_prompts(context, arm, client, 0);
    report[""] = co_await short_prompts.run();
    if (const int length = long_length(context, arm, client.model()); length > 0) {
      ReferenceRun long_prompts(context, arm, client, length);
      report["long"] = co_await long_prompts.run();
    }
  } catch (Finding& early) {
    const bool has_remedy = early.status == Status::skip && early.reason != "not_applicable";
    early.summary += has_remedy ? "; a trusted arm can stand in, with --reference ARM" : "";
    report[""] = {early, early};
  } catch (const Unanswered& unanswered) {
    const Row row = unanswered_row("", unanswered);
    const Finding open{.status = row.status, .reason = row.reason, .summary = row.summary};
    report[report.empty() ? "" : "long"] = {open, open};
  }
  co_return report;
}

Row row_for(const char* id, const std::string& name, const Finding& own, const Finding* base) {
  Row row = base != nullptr ? row_against(id, {name}, *base, own) : row_of(id, {name}, own);
  if (row.change == Change::fixed) {
    row.headline = "the new arm is the right one";
    row.notable = true;
  } else if (row.status == Status::fail) {
    row.headline =
        own.data.has("diagnosis") ? "it " + own.data["diagnosis"].text() : "it is not the model in its file";
  }
  return row;
}

} // namespace

Task<Rows> check_reference(Context& context) {
  const Item& item = context.item();
  const FindingsByCase own = co_await findings_of_arm(context, item.arm);
  FindingsByCase base;
  if (item.records()) {
    base = own;
  } else if (item.compares()) {
    base = co_await findings_of_arm(context, item.base);
  }
  Rows rows;
  for (const auto& [name, findings] : own) {
    const Finding unasked = skipped("not_applicable", "");
    const Findings other = base.contains(name) ? base.at(name) : Findings{unasked, unasked};
    rows.push_back(row_for(k_distance, name, findings.distance, item.compares() ? &other.distance : nullptr));
    rows.push_back(row_for(k_mistakes, name, findings.mistakes, item.compares() ? &other.mistakes : nullptr));
  }
  co_return rows;
}

} // namespace assay::checks
