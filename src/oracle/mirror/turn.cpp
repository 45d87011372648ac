#include "oracle/mirror/turn.hpp"

#include "base/utf8.hpp"

#include <set>

namespace assay::oracle {

namespace {

using Ending = ExpectedTurn::Ending;

constexpr std::size_t k_shown_bytes = 120;
constexpr double k_certain_nats = 0.05;

bool is_space(const Character& character) {
  const char32_t code = character.code.value_or(U'?');
  return (code >= U'\t' && code <= U'\r') || (code >= 0x1c && code <= U' ') ||
         (code >= 0x2000 && code <= 0x200a) ||
         std::u32string_view(U"\u0085\u00a0\u1680\u2028\u2029\u202f\u205f\u3000").find(code) !=
             std::u32string_view::npos;
}

/// An engine may drop or replace bytes that are not UTF-8, so both texts lose them where there are any.
std::string comparable(const std::string& text, const std::string& expected, bool keeps_edges) {
  std::string kept = text;
  if (find_invalid_utf8(expected)) {
    kept.clear();
    for (const Character& character : characters(text)) {
      kept += character.code.value_or(U'\ufffd') == U'\ufffd' ? "" : character.bytes;
    }
  }
  return keeps_edges ? kept : strip(kept);
}

/// Quotes the text from a little before where it parts from the other.
std::string from_difference(const std::string& text, const std::string& other) {
  constexpr std::size_t context = 24;
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(text, other).in1 - text.begin());
  const std::size_t start = same > 2 * context ? head(text, same - context).size() : 0;
  return in_quotes((start > 0 ? "..." : "") + text.substr(start), k_shown_bytes);
}

Finding channel_came_out(const char* name, const std::string& said, const std::string& returned,
                         const ExpectedTurn& expected, const char* cause) {
  const std::string wanted = comparable(said, said, expected.keeps_edges);
  const std::string seen = comparable(returned, said, expected.keeps_edges);
  if (seen == wanted || (expected.ends_in_markup && seen.starts_with(wanted))) {
    return {};
  }
  const char* how = "changed";
  if (wanted.starts_with(seen) || seen.starts_with(wanted)) {
    how = seen.size() < wanted.size() ? "lost" : "added";
  }
  return failed(fmt::format("{}_{}", name, how),
                fmt::format("the {} {}", name, from_difference(wanted, seen)), from_difference(seen, wanted),
                cause);
}

std::string describe_calls(const std::vector<ToolCall>& calls) {
  std::vector<std::string> shown;
  shown.reserve(calls.size());
  for (const ToolCall& call : calls) {
    shown.push_back(printable(head(call.name + " " + call.arguments, k_shown_bytes)));
  }
  return shown.empty() ? "no call" : join(shown, " and ");
}

/// Large integers are equal as doubles when they differ, so their digits are compared too.
bool same_value(const Json& a, const Json& b) {
  constexpr std::int64_t largest_exact = std::int64_t{1} << 53U;
  const std::vector<Json::Member> members = a.members();
  const std::vector<Json> items = a.items();
  return a == b && (a.integer() <= largest_exact || a.integer() == b.integer()) &&
         std::ranges::all_of(
             members, [&](const auto& member) { return same_value(member.second, b[member.first]); }) &&
         std::ranges::equal(items, b.items(), same_value);
}

bool same_call(const ToolCall& said, const ToolCall& returned) {
  const auto arguments = Json::parse(returned.arguments);
  return said.name == returned.name && arguments && same_value(*Json::parse(said.arguments), *arguments);
}

} // namespace

std::string strip(std::string_view text) {
  const std::vector<Character> all = characters(text);
  const auto first = std::ranges::find_if_not(all, is_space);
  const auto last = std::find_if_not(all.rbegin(), all.rend(), is_space);
  return first == all.end() ? "" : std::string(first->bytes.begin(), last->bytes.end());
}

Finding calls_came_out(const ExpectedTurn& expected, const Reply& reply) {
  const std::vector<ToolCall>& calls = reply.tool_calls;
  const auto wrong = std::ranges::mismatch(expected.calls, calls, same_call);
  if (expected.ending == Ending::limit && !expected.calls.empty()) {
    // Any of the calls may be missing, and the last may be unfinished.
    const bool only_last_is_wrong = calls.end() - wrong.in2 <= 1 && calls.size() <= expected.calls.size();
    if (only_last_is_wrong) {
      return {};
    }
  }
  if (wrong.in1 != expected.calls.end() || wrong.in2 != calls.end()) {
    return failed("wrong_call", describe_calls(expected.calls),
                  describe_calls(calls) +
                      (calls.empty() ? ", and the text " + in_quotes(reply.output()) : ""),
                  "The tool-call parser misreads what the template writes.");
  }
  std::set<std::string> ids;
  for (const ToolCall& call : calls) {
    if (!call.id.empty() && !ids.insert(call.id).second) {
      return failed("call_id_repeated", "an id of its own for each call", in_quotes(call.id) + " twice",
                    "A client cannot tell which call a result belongs to.");
    }
  }
  return {};
}

Finding reasoning_came_out(const ExpectedTurn& expected, const Reply& reply) {
  return channel_came_out(
      "reasoning", expected.reasoning, reply.reasoning, expected,
      "The reasoning parser is off or misreads the template's markers, or the route drops it.");
}

Finding text_came_out(const ExpectedTurn& expected, const Reply& reply) {
  return channel_came_out("text", expected.text, reply.text, expected,
                          "A parser, the stop strings or the decoding of tokens changes the text.");
}

Finding ended_rightly(const ExpectedTurn& expected, const Reply& reply) {
  std::string finish = expected.calls.empty() ? "stop" : "tool_calls";
  if (expected.ending == Ending::limit) {
    const bool are_whole =
        !reply.tool_calls.empty() &&
        std::ranges::mismatch(expected.calls, reply.tool_calls, same_call).in2 == reply.tool_calls.end();
    finish = are_whole && reply.finish == "tool_calls" ? "tool_calls" : "length";
  }
  // Ollama's own routes have no finish reason for calls.
  const bool is_plain_stop =
      finish == "tool_calls" && reply.finish == "stop" && reply.wire.path.starts_with("/api/");
  if (reply.finish != finish && !is_plain_stop) {
    return failed(expected.ending == Ending::limit ? "limit_not_reported" : "wrong_finish",
                  "a finish reason that means " + finish, "one that means " + printable(reply.finish),
                  "A client decides by the finish reason whether to go on, call a tool or retry.");
  }
  if (reply.stop_string && *reply.stop_string != expected.stop_string) {
    return failed("stop_string_not_named", "the stop sequence " + in_quotes(expected.stop_string),
                  in_quotes(*reply.stop_string),
                  "The route does not say which stop sequence ended the reply.");
  }
  return {};
}

Finding counted_rightly(const ExpectedTurn& expected, const Reply& reply) {
  const int counted = reply.usage.completion_tokens.value_or(expected.tokens);
  const bool counts_eos = expected.ending == Ending::by_itself && counted == expected.tokens + 1;
  // Engines differ on whether the tokens of a stop string count.
  const bool leaves_out_stop = expected.ending == Ending::stop_string && counted < expected.tokens &&
                               counted >= expected.tokens - std::ssize(expected.stop_string);
  if (counted == expected.tokens || counts_eos || leaves_out_stop) {
    return {};
  }
  return failed("wrong_count", count_of(expected.tokens, "generated token"), std::to_string(counted),
                "The count, or the limit, is off.");
}

Finding lists_its_tokens(const std::vector<std::string>& tokens, int top_logprobs, const Reply& reply) {
  constexpr const char* cause = "Entries are dropped, or belong to other positions.";
  if (reply.steps.size() < tokens.size() || reply.steps.size() > tokens.size() + 1) {
    return failed("logprobs_miscounted", "an entry for each of " + count_of(tokens.size(), "token"),
                  std::to_string(reply.steps.size()), cause);
  }
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto& [chosen, top, named] = reply.steps[i];
    if (chosen.text != tokens[i] || std::abs(chosen.logprob) > k_certain_nats) {
      return failed("logprobs_wrong", fmt::format("{} at 0.00 as token {}", in_quotes(tokens[i]), i + 1),
                    fmt::format("{} at {:.2f}", in_quotes(chosen.text), chosen.logprob), cause);
    }
    if (std::ssize(top) != top_logprobs) {
      return failed("logprobs_list_size", count_of(top_logprobs, "candidate"), std::to_string(top.size()),
                    "The number of candidates that was asked for is not passed on.");
    }
  }
  return {};
}

Finding lists_certain_tokens(const ExpectedTurn& expected, const Reply& reply) {
  // A grammar may force one token, such as a space, so only the first must be certain.
  if (expected.tokens == 0 || reply.steps.empty() || reply.steps[0].chosen.opaque ||
      std::abs(reply.steps[0].chosen.logprob) <= k_certain_nats) {
    return {};
  }
  return failed("logprobs_wrong", "a log-probability of 0.00 for a token that was certain",
                fmt::format("{:.2f}", reply.steps[0].chosen.logprob),
                "The values are scaled or shifted, or belong to other tokens.");
}

} // namespace assay::oracle
