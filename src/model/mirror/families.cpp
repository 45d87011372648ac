#include "model/mirror/families.hpp"

#include "base/pattern.hpp"

namespace assay::model {

namespace {

/// These are single tokens that stay in decoded text.
const std::vector<std::string> k_added_markers{
    // Qwen, Nemotron, Granite and GLM
    "<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", "<arg_key>",
    "</arg_key>", "<arg_value>", "</arg_value>", "<|tool_call|>",
    // Gemma 4
    "<|tool_call>", "<tool_call|>", "<|tool_response>", "<tool_response|>", "<|channel>", "<channel|>",
    "<|\"|>",
    // MiniMax
    "<minimax:tool_call>", "</minimax:tool_call>",
    // DeepSeek
    "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>", "<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>",
    "<｜tool▁sep｜>", "｜DSML｜",
    // Kimi
    "<|tool_calls_section_begin|>", "<|tool_calls_section_end|>", "<|tool_call_begin|>", "<|tool_call_end|>",
    "<|tool_call_argument_begin|>"};

/// These are control tokens that are not spelt as `<|name|>`.
const std::vector<std::string> k_control_markers{
    // Mistral
    "[INST]", "[/INST]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]",
    "[TOOL_CALLS]", "[ARGS]", "[CALL_ID]", "[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[THINK]", "[/THINK]",
    // Gemma
    "<start_of_turn>", "<end_of_turn>", "<|turn>", "<turn|>", "<|tool>", "<tool|>",
    // GLM and MiniMax
    "[gMASK]", "<sop>", "]~!b[", "]~b]", "[e~["};

} // namespace

std::vector<Marker> markers_in(std::string_view chat_template) {
  std::vector<Marker> markers;
  const auto add = [&](const std::string& text) {
    if (contains(chat_template, text) && std::ranges::count(markers, text, &Marker::text) == 0) {
      markers.push_back({text, !has(k_added_markers, text)});
    }
  };
  std::ranges::for_each(k_added_markers, add);
  std::ranges::for_each(k_control_markers, add);
  static const Pattern barred(R"(<\|\w{1,40}\|>|<｜[^｜<>\s]{1,40}｜>)");
  for (const Pattern::Match& match : barred.find_all(chat_template)) {
    add(match.captured);
  }
  return markers;
}

const std::vector<std::string>& known_turn_ends() {
  static const std::vector<std::string> ends{
      "<|im_end|>",      "<|return|>", "<|call|>",      "<turn|>", "<|tool_response>",      "<end_of_turn>",
      "<|eot_id|>",      "<|eom_id|>", "[e~[",          "<|end|>", "<｜end▁of▁sentence｜>", "<|end_of_text|>",
      "<|observation|>", "<|user|>",   "<|endoftext|>", "</s>"};
  return ends;
}

const std::vector<std::string>& known_prompt_starts() {
  static const std::vector<std::string> starts{"<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "]~!b["};
  return starts;
}

const std::vector<std::pair<std::string, std::string>>& known_reasoning_markers() {
  static const std::vector<std::pair<std::string, std::string>> pairs{{"<think>", "</think>"},
                                                                      {"[THINK]", "[/THINK]"}};
  return pairs;
}

} // namespace assay::model
