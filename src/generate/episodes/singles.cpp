#include "generate/episodes/singles.hpp"

#include "generate/episodes/text.hpp"
#include "generate/episodes/values.hpp"

namespace assay {

namespace {

using Requests = std::vector<RequestSpec>;

TurnSpec calling_with(const Json& arguments) {
  return {.calls = {{"f", arguments}}};
}

Requests with_each_value() {
  Requests requests;
  for (const Json& object : example_objects()) {
    requests.push_back({.api = Api::native_chat, .turn = calling_with(object)});
  }
  const Json nested = Json::object({{"b", Json::object({{"c", "12"}})}, {"a", 1}});
  for (const std::string_view style : enum_names(SchemaStyle())) {
    requests.push_back(
        {.api = Api::native_chat, .styles = {*enum_named<SchemaStyle>(style)}, .turn = calling_with(nested)});
  }
  return requests;
}

Requests with_each_kind_of_text() {
  Requests requests;
  for (std::size_t kind = 0; kind < text_kind_count(); ++kind) {
    const std::string text = all_text_of_kind(kind);
    const TurnSpec turn{.calls = {{"f", Json::object({{"a", text}}), text}}};
    requests.push_back({.api = Api::native_chat, .history = {{text, turn}}, .turn = turn});
    requests.push_back(
        {.api = k_apis.at(kind % k_apis.size()), .stream = kind % 2 == 0, .turn = {text, text}});
  }
  return requests;
}

Requests on_each_route() {
  Requests requests;
  const Json object = Json::object({{"a", "b"}});
  for (const Api api : k_apis) {
    for (const bool stream : {false, true}) {
      requests.push_back({.api = api,
                          .stream = stream,
                          .turn = {"a b", "c d", calling_with(object).calls},
                          .goes_on = true});
    }
    requests.push_back({.api = api, .limit = 3, .turn = {.text = "one two"}});
    requests.push_back({.api = api, .stops = {"tw"}, .turn = {.text = "one two"}});
    if (!is_raw(api)) {
      requests.push_back({.api = api, .format = object, .turn = {.text = "No."}});
    }
  }
  return requests;
}

Requests in_each_form() {
  Requests requests;
  for (const std::string_view form : enum_names(Form())) {
    for (const Api api : {Api::responses, Api::chat}) {
      requests.push_back({.api = api,
                          .forms = {*enum_named<Form>(form)},
                          .system = "a",
                          .history = {{.turn = calling_with(Json::object())}}});
    }
  }
  return requests;
}

} // namespace

const std::vector<EpisodeSpec>& single_feature_episodes() {
  static const std::vector<EpisodeSpec> episodes = [] {
    // The lists take turns, so that a short search has some of each.
    const std::array lists{with_each_value(), with_each_kind_of_text(), on_each_route(), in_each_form()};
    std::vector<EpisodeSpec> all;
    for (std::size_t i = 0; i < std::ranges::max(lists, {}, &Requests::size).size(); ++i) {
      for (const Requests& list : lists) {
        if (i < list.size()) {
          all.push_back({{list[i]}});
        }
      }
    }
    return all;
  }();
  return episodes;
}

} // namespace assay
