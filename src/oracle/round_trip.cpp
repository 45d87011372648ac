#include "oracle/round_trip.hpp"

namespace assay::oracle {

namespace {

std::string some_ids(const std::vector<int>& ids, std::size_t from) {
  std::vector<std::string> shown;
  for (std::size_t i = from; i < std::min(ids.size(), from + 4); ++i) {
    shown.push_back(std::to_string(ids[i]));
  }
  return shown.empty() ? "the end" : join(shown, ", ");
}

} // namespace

Finding text_came_back(const std::string& sent, const std::string& back, std::string_view separator,
                       const std::string& cause) {
  if (contains(back, sent)) {
    return passed("every character comes back from its tokens");
  }
  const std::size_t start = std::min(back.find(separator), back.size());
  const auto at =
      static_cast<std::size_t>(std::ranges::mismatch(sent, back.substr(start)).in1 - sent.begin());
  const std::size_t from = sent.rfind(separator, at);
  return failed("changed", in_quotes(sent.substr(from), 12) + " back",
                in_quotes(back.substr(std::min(start + from, back.size())), 12), cause);
}

Finding same_ids(const std::vector<int>& expected, const std::vector<int>& seen, const std::string& cause) {
  if (seen == expected) {
    return passed(fmt::format("the same {} as the model's tokenizer", count_of(expected.size(), "id")));
  }
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(seen, expected).in1 - seen.begin());
  return failed("other_ids", fmt::format("ids {} from token {} on", some_ids(expected, at), at + 1),
                some_ids(seen, at), cause);
}

Finding call_came_out(const std::vector<std::string>& names, const Json& arguments, const Reply& reply) {
  const ToolCall call = reply.tool_calls.empty() ? ToolCall() : reply.tool_calls[0];
  if (has(names, call.name) && Json::parse(call.arguments) == arguments) {
    return passed("the call is parsed");
  }
  return failed("call_lost", fmt::format("a call of {} with {}", names.at(0), arguments.dump()),
                reply.tool_calls.empty() ? "no call, and the text " + in_quotes(reply.text)
                                         : printable(call.name + " " + call.arguments),
                "The tool-call parser or its serialiser mishandles this form.");
}

Finding channels_came_out(const std::string& reasoning, const std::string& answer, const Reply& reply,
                          const std::string& cause) {
  if (trim(reply.reasoning) == reasoning && trim(reply.text) == answer) {
    return passed("reasoning stays in its channel");
  }
  return failed("wrong_channel", describe_channels({.text = answer, .reasoning = reasoning}),
                describe_channels(reply), cause);
}

std::string describe_channels(const Reply& reply) {
  return fmt::format("the reasoning {} and the answer {}", in_quotes(reply.reasoning, 40),
                     in_quotes(reply.text, 40));
}

} // namespace assay::oracle
