#include "config/prompts.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay {

namespace {

constexpr std::size_t k_max_prompts_bytes = std::size_t{16} << 20U;
constexpr std::size_t k_max_prompts = 10'000;

/// Looks up a member, ignoring letter case.
Json member(const Json& object, std::string_view name) {
  for (const auto& [key, value] : object.members()) {
    if (lower(trim(key)) == name) {
      return value;
    }
  }
  return {};
}

Message parse_message(const Json& json) {
  const Json content = member(json, "content");
  Message message{lower(trim(member(json, "role").text())), content.text()};
  if (!member(json, "tool_calls").is_null()) {
    throw UsageError("a prompt cannot hold calls; give whole requests with --requests");
  }
  bool is_text = content.is_string() || content.is_array();
  for (const Json& part : content.items()) {
    is_text = is_text && part["text"].is_string();
    message.content += part["text"].text();
  }
  if (message.role.empty() || !is_text) {
    throw UsageError(R"(each message needs a "role" and a "content" that is text)");
  }
  if (const std::vector<std::string> roles{"system", "developer", "user", "assistant", "tool"};
      !has(roles, message.role)) {
    throw UsageError("no role is called {}{}", in_quotes(message.role), suggestion(message.role, roles));
  }
  return message;
}

Json parse_json(std::string_view text) {
  std::string cause;
  const auto json = Json::parse(text, &cause);
  if (!json) {
    throw UsageError("not JSON: {}", printable(head(cause, 200)));
  }
  return *json;
}

bool is_record(std::string_view line) {
  const auto json = Json::parse(line);
  return json && (json->is_object() || json->at(0).is_object());
}

/// True if the line is a JSON record that holds a prompt, as opposed to a prompt that happens to be JSON.
bool is_prompt_record(std::string_view line) {
  const Json json = Json::parse(line).value_or(Json());
  return !member(json, "prompt").is_null() || !member(json, "messages").is_null() ||
         !member(json.at(0), "role").is_null();
}

/// Decides from the content whether a file is JSON Lines. Throws UsageError if it mixes JSON and plain text.
bool is_json_lines(const std::vector<std::string>& lines, const fs::path& path) {
  const auto is_text = [](const std::string& line) {
    return !trim(line).empty() && !trim(line).starts_with('{') && !Json::parse(line);
  };
  const auto text = std::ranges::find_if(lines, is_text);
  if (text == lines.end()) {
    return std::ranges::any_of(lines, is_record);
  }
  if (const auto record = std::ranges::find_if(lines, is_prompt_record); record != lines.end()) {
    throw UsageError(
        R"({}:{}: this line is JSON, but line {} is plain text; write every prompt in one way, such as {{"prompt": "..."}})",
        path.string(), record - lines.begin() + 1, text - lines.begin() + 1);
  }
  return false;
}

} // namespace

Prompt parse_prompt(const Json& json) {
  if (!member(json, "tools").is_null() || !member(json, "response_format").is_null()) {
    throw UsageError("a prompt cannot hold tools or a format; give whole requests with --requests");
  }
  Prompt prompt{.prompt = (json.is_string() ? json : member(json, "prompt")).text()};
  for (const Json& message : (json.is_array() ? json : member(json, "messages")).items()) {
    prompt.messages.push_back(parse_message(message));
  }
  if (prompt.prompt.empty() == prompt.messages.empty()) {
    throw UsageError(R"(expected either "prompt" with text or "messages" with a list)");
  }
  return prompt;
}

std::vector<Prompt> read_prompts(const fs::path& path) {
  const std::string text =
      replace_all(replace_all(read_user_file(path, k_max_prompts_bytes), "\r\n", "\n"), "\r", "\n");
  const std::vector<std::string> lines = split(text, '\n');
  const std::string extension = lower(path.extension().string());
  const auto whole = Json::parse(text);
  const bool is_one = whole && (whole->is_object() || !member(whole->at(0), "role").is_null());
  const bool is_list =
      (whole && whole->is_array()) || (extension == ".json" && !is_record(split(trim(text), '\n')[0]));
  const bool json_lines =
      !is_one && !is_list &&
      (has(std::array{".json", ".jsonl", ".ndjson"}, extension) || is_json_lines(lines, path));

  std::vector<Prompt> prompts;
  std::string place = path.string();
  const auto add = [&](const Json& json) {
    if (prompts.size() == k_max_prompts) {
      throw UsageError("more than the limit of {} prompts", k_max_prompts);
    }
    prompts.push_back(parse_prompt(json));
  };
  try {
    if (is_one) {
      add(*whole);
    } else if (is_list) {
      for (const Json& item : parse_json(text).items()) {
        place = fmt::format("{}: prompt {}", path.string(), prompts.size() + 1);
        add(item);
      }
    } else {
      for (std::size_t i = 0; i < lines.size(); ++i) {
        place = fmt::format("{}:{}", path.string(), i + 1);
        if (!trim(lines[i]).empty()) {
          add(json_lines ? parse_json(lines[i])
                         : Json(lines[i].substr(0, lines[i].find_last_not_of(" \t") + 1)));
        }
      }
    }
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", place, error.what());
  }
  if (prompts.empty()) {
    throw UsageError("{}: it holds no prompts", path.string());
  }
  return prompts;
}

} // namespace assay
