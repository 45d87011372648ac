#include "generate/bodies/anonymous.hpp"

#include "base/text.hpp"
#include "generate/episodes/text.hpp"

#include <fmt/format.h>

#include <cctype>
#include <functional>
#include <set>

namespace assay {

namespace {

/// The protocols and JSON Schema define these keys and values.
bool is_keyword(const std::string& text) {
  static const std::vector<std::string> words = split(
      " model messages input prompt system instructions role content type text name id call_id tool_call_id "
      "tool_use_id tool_name tool_calls function functions arguments output result tools tool_choice "
      "parallel_tool_calls description parameters input_schema strict user assistant developer tool message "
      "function_call function_call_output tool_use tool_result is_error input_text output_text summary "
      "summary_text reasoning_text reasoning reasoning_content reasoning_effort effort thinking think "
      "signature "
      "budget_tokens enabled disabled adaptive auto none any required low medium high status completed "
      "annotations "
      "cache_control ephemeral metadata store include stream stream_options include_usage options format raw "
      "keep_alive response_format json json_object json_schema schema output_config image image_url url "
      "source "
      "chat_template_kwargs enable_thinking max_tokens max_completion_tokens max_output_tokens num_predict "
      "n_predict num_ctx temperature top_p top_k min_p seed stop stop_sequences n logprobs top_logprobs "
      "logit_bias "
      "presence_penalty frequency_penalty repeat_penalty cache_prompt object array string number integer "
      "boolean "
      "null properties additionalProperties items enum const default title anyOf oneOf allOf $ref $defs "
      "definitions minimum maximum minItems maxItems minLength maxLength pattern",
      ' ');
  return has(words, text);
}

using Change = std::function<Json(const Json&)>;

/// `is_option` holds where a number is a setting, and not the user's data.
Json changed(const Json& value, const std::string& key, bool is_option, const Change& change) {
  if (value.is_array()) {
    Json items = Json::array();
    std::ranges::for_each(value.items(),
                          [&](const Json& item) { items.push(changed(item, key, false, change)); });
    return items;
  }
  if (value.is_object()) {
    Json object = Json::object();
    for (const auto& [name, member] : value.members()) {
      const bool is_known = is_keyword(name);
      object.set(is_known ? name : change(name).text(), changed(member, name, is_option && is_known, change));
    }
    return object;
  }
  const std::string text = value.text();
  if (const auto inner = key == "arguments" ? Json::parse(text) : std::nullopt; inner && inner->is_object()) {
    return changed(*inner, "", false, change).dump();
  }
  if (const std::size_t slash = text.rfind('/');
      key == "$ref" && has(std::array{"#/$defs", "#/definitions"}, text.substr(0, slash))) {
    const std::string name = text.substr(slash + 1);
    return text.substr(0, slash + 1) + (is_keyword(name) ? name : change(name).text());
  }
  return (value.is_string() && !is_keyword(text)) || (value.number() && !is_option) ? change(value) : value;
}

} // namespace

std::vector<std::string> private_values(const std::vector<Json>& bodies) {
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (const Json& body : bodies) {
    changed(body, "", true, [&](const Json& value) {
      if (seen.insert(value.dump()).second) {
        values.push_back(value.dump());
      }
      return value;
    });
  }
  return values;
}

Json stand_in_for(const Json& value, std::size_t number) {
  constexpr std::size_t longest_name = 64;
  const std::string text = value.text();
  if (!value.is_string()) {
    return 1;
  }
  // Mistral's templates demand ids of nine letters and digits.
  if (text.size() <= longest_name && !contains(text, " ")) {
    return fmt::format("name{:05}", number);
  }
  return filler_text({number, "stand-in"}, static_cast<int>(text.size()) - 1) + ".";
}

Json with_letters_masked(const Json& value) {
  std::string text = value.text();
  std::ranges::replace_if(text, [](unsigned char byte) { return std::isalnum(byte) != 0; }, 'x');
  return value.is_string() ? Json(text) : value;
}

Json with_replacements(const Json& body, const std::map<std::string, Json>& replacements) {
  return changed(body, "", true, [&](const Json& value) {
    const auto found = replacements.find(value.dump());
    return found == replacements.end() ? value : found->second;
  });
}

} // namespace assay
