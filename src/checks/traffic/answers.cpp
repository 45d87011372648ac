// Compares the arms' distributions after the prompts that the baseline makes of the user's requests.

#include "checks/common/agreement.hpp"
#include "checks/parity/parity.hpp"
#include "checks/traffic/reduction.hpp"
#include "checks/traffic/selection.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_answers_id = "traffic.answers";

/// Returns the prompt of a logged request, with its tools, or nothing if the arm shows none.
Task<std::string> rendered_prompt(Context& context, std::string arm, std::size_t index) {
  Request request{.action = Action::render, .client = context.item().traffic->request(index)};
  if (has(std::array{Protocol::completions, Protocol::llama_completion}, request.client->protocol)) {
    const ClientRequest client = co_await recall(context, index);
    co_return client.body["prompt"].text();
  }
  Reply reply = co_await context.ask(arm, request);
  if (!reply.ok()) {
    request.client->is_converted = true;
    reply = co_await context.ask(arm, request);
  }
  co_return reply.text;
}

} // namespace

Task<Rows> check_traffic_answers(Context& context) {
  const Item& item = context.item();
  if (!item.compares()) {
    co_return Rows();
  }
  Arm candidate = co_await probe_capabilities(context, item.arm);
  Arm base = co_await probe_capabilities(context, item.base);
  // Each prompt is read by both arms and by the controls, so a long one is cut. No token has less than a
  // byte.
  const auto most_bytes =
      static_cast<std::size_t>(std::min(2 * longest_prompt(base, context.depth()), room_in(base) / 2));
  const auto count = by_depth<std::size_t>(context.depth(), 4, 8, 24);
  std::vector<Prompt> prompts;
  int cut = 0;
  for (const Excerpt& excerpt : choose_excerpts(*item.traffic, count)) {
    for (std::size_t i = 0;
         i < excerpt.size() && base.raw.works && candidate.raw.works && prompts.size() < count; ++i) {
      std::string text = co_await rendered_prompt(context, base.name, excerpt[i]);
      cut += text.size() > most_bytes ? 1 : 0;
      text.erase(0, head(text, text.size() - std::min(text.size(), most_bytes)).size());
      if (!text.empty()) {
        prompts.push_back({text});
      }
    }
  }
  if (prompts.empty()) {
    co_return Rows{{.id = k_answers_id,
                    .status = Status::skip,
                    .reason = "not_observable",
                    .summary = "the baseline shows no prompts, or an arm takes no raw ones"}};
  }
  Rows rows = co_await compare_answers(context, base, candidate, prompts);
  // A short log has no more prompts to ask, so longer replies must decide.
  if (rows[0].reason == "near_limit" && context.depth() != Depth::deep) {
    try {
      rows = co_await compare_answers(context, base, candidate, prompts, Depth::deep);
    } catch (const Unanswered& unanswered) {
      if (unanswered.why != Unanswered::Why::budget && unanswered.why != Unanswered::Why::not_recorded) {
        throw;
      }
    }
  }
  for (Row& row : rows) {
    row.case_name = row.id.substr(row.id.find('.') + 1);
    row.id = k_answers_id;
    row.notable = row.case_name == "answers";
    row.headline = row.status == Status::fail ? "on your requests, " + row.headline : "";
    row.summary += row.notable && cut > 0
                       ? fmt::format("; {} cut to the last {} bytes", count_of(cut, "prompt"), most_bytes)
                       : "";
    row.data.set("private", true);
  }
  co_return rows;
}

} // namespace assay::checks
