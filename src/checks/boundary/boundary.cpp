#include "checks/common/agreement.hpp"
#include "checks/common/endpoint.hpp"
#include "generate/prose.hpp"

namespace assay::checks {

namespace {

/// The reference reply starts this far before the edge, and so decodes across it.
constexpr int k_lead = 3;
constexpr int k_tokens_after_prefill = 3;
constexpr int k_far_edge = 1024;

/// An engine that refuses an over-long prompt does so at once. One that is still working has taken it.
constexpr Seconds k_overflow_patience{60};

/// Returns a function that makes the same prose at about any requested length.
auto prose_maker(Trial& trial) {
  return [random = stats::Random(trial.random.below(1U << 30U), "")](int tokens) {
    stats::Random copy = random;
    return prose(copy, tokens);
  };
}

Task<Finding> cross_edge(Trial& trial, int edge) {
  Request request = agreement_request(trial.arm, Prompt{" "});
  request.options = Json::object({{"ignore_eos", true}});
  const Exact decoded = co_await ask_exactly(trial, edge - k_lead, request, prose_maker(trial));
  Continuations continuations(trial.arm, decoded.request, decoded.reply);
  co_await continuations.prepare(trial.context);

  std::vector<std::string> lengths;
  // Each length costs a whole prefill, so far out only the first past the edge is tried, unless the run is
  // deep.
  const bool is_far =
      edge >= k_far_edge && trial.context.depth() != Depth::deep && edge != trial.arm.facts.window;
  for (int length = is_far ? edge + 1 : edge - 1; length <= edge + 1; ++length) {
    const auto start = static_cast<std::size_t>(length - (edge - k_lead));
    if (start >= continuations.end()) {
      continue;
    }
    Request prefill = continuations.at(start);
    prefill.constraints.forced_ids.clear();
    prefill.max_tokens = std::min(k_tokens_after_prefill, static_cast<int>(continuations.end() - start));
    const Reply reply = co_await trial.answer_uncached(prefill);
    if (reply.usage.prompt_tokens != length || reply.usage.cached_tokens.value_or(0) > length / 2) {
      continue;
    }
    const Paths paths{"by decoding across that length", fmt::format("from a prompt of {} tokens", length),
                      "Padding, masking or positions are wrong for a prompt of that length."};
    Finding finding = co_await agree(
        trial, trace_of(prefill.input, tail_of(decoded.reply, start, prefill.max_tokens), reply), paths);
    finding.signature = {std::to_string(length)};
    if (finding.fails()) {
      co_return finding;
    }
    if (finding.status == Status::pass) {
      lengths.push_back(finding.signature[0]);
    }
    trial.forget_after(1);
  }
  if (lengths.empty()) {
    co_return skipped("not_observable", "no uncached prompt of these lengths could be made");
  }
  co_return passed(fmt::format("prefill agrees with decode at {} tokens", join(lengths, ", ")));
}

Task<Finding> fill_context(Trial& trial) {
  const int length = trial.arm.facts.context.value_or(0) - 1;
  Request request{.max_tokens = 4};
  try {
    const Exact exact = co_await ask_exactly(trial, length, request, prose_maker(trial));
    co_return passed(fmt::format("a prompt of {} tokens is answered, and ends with \"{}\"", length,
                                 printable(exact.reply.finish)));
  } catch (const Finding& finding) {
    // An engine may keep room for the reply.
    if (!finding.refused) {
      throw;
    }
  }
  co_return passed(fmt::format("a prompt of {} tokens is refused, with no room left to reply", length));
}

/// `excess` is how far past the context the prompt reaches; exactly so, if the arm takes token ids.
Task<Finding> overflow(Trial& trial, bool chat, bool stream, int excess) {
  const Facts& facts = trial.arm.facts;
  const int context = facts.context.value_or(facts.context_bound.value_or(0));
  const bool exact = !chat && trial.arm.token_ids;
  // This counts words, each of which is at least one token.
  const std::string text = prose(trial.random, ((context + excess) * 9 / 8) + 32);
  const int least_tokens = exact ? context + excess : static_cast<int>(std::ranges::count(text, ' '));
  Request request{
      .input = {text}, .max_tokens = 2, .stream = stream, .timing = {.hang_up_after = k_overflow_patience}};
  if (chat) {
    request.input = {
        .messages = {{"user", text}, {"assistant", "I see."}, {"user", "What was my first word?"}}};
  } else if (exact) {
    const Request tokenize{.action = Action::tokenize, .input = {text}};
    request.ids = (co_await trial.answer(tokenize)).ids;
    request.ids.resize(static_cast<std::size_t>(least_tokens));
    trial.forget();
  }
  Probe probe = Probe::in_turn(trial.arm.name, {request});
  probe.disruptive = true;
  const Reply reply = (co_await trial.observe(probe)).at(0);
  const std::string expected =
      fmt::format("a 4xx for a prompt of {}{} tokens, past the context", exact ? "" : "over ", least_tokens);
  if (reply.declined() || reply.truncated) {
    co_return passed(reply.truncated ? "the reply says that the prompt was cut"
                                     : fmt::format("refused with {}", reply.status));
  }
  if (reply.outcome == Outcome::abandoned) {
    co_return Finding{.status = Status::unresolved,
                      .reason = "still_working",
                      .summary = "it was not refused, and gave " + reply.trouble()};
  }
  if (!reply.ok()) {
    co_return failed("wrong_status", expected, reply.trouble(),
                     "The length is checked too late to set the status.");
  }
  if (!reply.usage.prompt_tokens || *reply.usage.prompt_tokens >= least_tokens) {
    co_return skipped("not_observable", "the prompt was answered, and no count shows that it was cut");
  }
  co_return failed("silently_cut", expected,
                   fmt::format("HTTP 200, with only {} prompt tokens read", *reply.usage.prompt_tokens),
                   "The engine drops part of an over-long prompt and does not tell the client.");
}

} // namespace

Cases length_cases(const Arm& arm, const Context& context) {
  // Tiles and cache blocks are powers of two, as are the engines' default micro-batch and batch.
  std::vector<int> edges{32, 64, 128, 256, 512, 1024};
  if (context.depth() == Depth::deep) {
    edges.insert(edges.end(), {16, 2048, 4096, 8192});
  }
  for (const auto& size : {arm.facts.micro_batch, arm.facts.batch, arm.facts.window}) {
    edges.push_back(size.value_or(0));
  }
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  Cases cases;
  for (const int edge : edges) {
    if (arm.raw.works && edge >= 8 && edge <= longest_prompt(arm, context.depth())) {
      cases.push_back(
          {.name = fmt::format("{} tokens", edge), .run = with(cross_edge, edge), .is_costly = edge >= 128});
    }
  }
  return cases;
}

Cases context_cases(const Arm& arm, const Context& context) {
  const bool affordable = arm.facts.context && *arm.facts.context <= 2 * longest_prompt(arm, context.depth());
  return only_if(affordable && arm.raw.works, {{.name = "full", .run = fill_context, .is_costly = true}});
}

Cases overflow_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  if (!arm.facts.context && !arm.facts.context_bound) {
    return cases;
  }
  if (arm.chat.works) {
    cases = {{"chat", with(overflow, true, false, 1)}, {"chat streamed", with(overflow, true, true, 1)}};
  }
  if (arm.raw.works) {
    cases.push_back({"raw", with(overflow, false, false, 1)});
  }
  if (arm.token_ids) {
    cases.push_back({"raw streamed", with(overflow, false, true, 1)});
    cases.push_back({"raw, no room to reply", with(overflow, false, false, 0)});
  }
  return cases;
}

} // namespace assay::checks
