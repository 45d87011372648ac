#include "generate/bodies/edits.hpp"

#include "base/text.hpp"
#include "generate/episodes/text.hpp"

#include <functional>

namespace assay {

namespace {

using Edit = std::function<Json()>;
using TextChange = std::function<std::string(const std::string&)>;

constexpr std::array k_text_keys{"content",      "text",  "description", "system",
                                 "instructions", "input", "prompt",      "output"};

/// Changes the prose of a body. Names, ids and schemas stay as they are, so that it stays valid.
Json with_texts(const Json& value, bool is_text, const TextChange& change) {
  if (value.is_array()) {
    Json items = Json::array();
    std::ranges::for_each(value.items(),
                          [&](const Json& item) { items.push(with_texts(item, false, change)); });
    return items;
  }
  Json result = value;
  for (const auto& [key, member] : value.members()) {
    result.set(key, with_texts(member, has(k_text_keys, key), change));
  }
  return is_text && value.is_string() ? Json(change(value.text())) : result;
}

Json without_items(const Json& body, const char* key, std::size_t begin, std::size_t end) {
  std::vector<Json> items = body[key].items();
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(begin),
              items.begin() + static_cast<std::ptrdiff_t>(std::min(end, items.size())));
  return Json(body).set(key, items);
}

Json without_field(const Json& body, const std::string& field) {
  Json rest = Json::object();
  for (const auto& [key, value] : body.members()) {
    if (key != field) {
      rest.set(key, value);
    }
  }
  return rest;
}

std::vector<Edit> simplifications(const Json& body) {
  constexpr std::size_t kept_bytes = 40;
  std::vector<Edit> edits{[body] {
    return with_texts(body, false,
                      [](const std::string& text) { return std::string(head(text, kept_bytes)); });
  }};
  for (const auto& [key, value] : body.members()) {
    if (!has(std::array{"messages", "input", "prompt"}, key)) {
      edits.emplace_back([body, field = key] { return without_field(body, field); });
    }
  }
  for (const char* key : {"tools", "messages", "input"}) {
    const std::size_t size = body[key].items().size();
    for (std::size_t count = size / 2; count > 0; count /= 2) {
      for (std::size_t begin = 0; begin < size; begin += count) {
        edits.emplace_back([=] { return without_items(body, key, begin, begin + count); });
      }
    }
  }
  return edits;
}

} // namespace

std::size_t simpler_body_count(const Json& body) {
  return simplifications(body).size();
}

Json simpler_body(const Json& body, std::size_t number) {
  return simplifications(body).at(number)();
}

Json mutated_body(const Json& body, stats::Random& random) {
  const char* key = body.has("input") ? "input" : "messages";
  const std::vector<Json> messages = body[key].items();
  const std::size_t last = random.below(messages.size() + 1);
  const bool is_cut = last < messages.size() && messages[last]["role"].text() == "user";
  const std::vector<std::size_t> kinds{random.below(text_kind_count()), random.below(text_kind_count())};
  const std::size_t one_in = 1 + random.below(4);
  return with_texts(is_cut ? without_items(body, key, last + 1, messages.size()) : body, false,
                    [&](const std::string& text) {
                      const std::string extra = random.below(one_in) == 0 ? awkward_text(random, kinds) : "";
                      const std::size_t place =
                          random.pick(std::array{std::size_t{0}, text.size() / 2, text.size()});
                      return std::string(text).insert(head(text, place).size(), extra);
                    });
}

} // namespace assay
