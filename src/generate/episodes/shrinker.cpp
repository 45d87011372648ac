#include "generate/episodes/shrinker.hpp"

#include "base/utf8.hpp"

#include <cctype>

namespace assay {

namespace {

using Steps = std::vector<Shrinker::Step>;

/// Returns the whole document with one value replaced.
using Replace = std::function<Json(const Json&)>;

/// A longer list is halved before its items are tried one by one.
constexpr std::size_t k_short_list = 8;

/// Adds the steps that keep one item, drop half of them, and drop one. `build` makes the value of some items.
template <typename Item, typename Build>
void add_list_steps(const std::vector<Item>& items, const std::vector<std::string>& names,
                    const std::string& path, Build build, Steps& steps) {
  const auto add = [&](const std::string& name, std::size_t begin, std::size_t end, bool keeps) {
    steps.push_back({path, name, [=] {
                       std::vector<Item> kept;
                       for (std::size_t i = 0; i < items.size(); ++i) {
                         if ((i >= begin && i < end) == keeps) {
                           kept.push_back(items[i]);
                         }
                       }
                       return build(kept);
                     }});
  };
  const std::size_t size = items.size();
  for (std::size_t i = size; i > 0 && size > 1; --i) {
    if (!names[i - 1].empty()) {
      add("keep " + names[i - 1], i - 1, i, true);
    }
  }
  for (std::size_t part = size / 2; size > k_short_list && part > 1; part /= 2) {
    for (std::size_t begin = 0; begin < size && size / part <= k_short_list; begin += part) {
      add(fmt::format("drop {} of {} from {}", part, size, begin), begin, begin + part, false);
    }
  }
  for (std::size_t i = 0; i < size && size <= 3 * k_short_list; ++i) {
    add("drop " + (names[i].empty() ? std::to_string(i) : names[i]), i, i + 1, false);
  }
}

/// The values of a call or a format are free JSON. Everything else has the fields of a spec.
bool is_free(const std::string& path) {
  return contains(path, "/arguments") || contains(path, "/format");
}

/// Returns the plainest text for a place. Two values of a call stay different, so that a swap still shows.
std::string plain_text_at(const std::string& path) {
  constexpr int letters = 26;
  return std::string(
      1, static_cast<char>('a' + (is_free(path) ? static_cast<unsigned char>(path.back()) % letters : 0)));
}

void add_string_steps(const std::string& text, const std::string& path, const Replace& replace,
                      Steps& steps) {
  if (text.size() == 1 && std::islower(static_cast<unsigned char>(text[0])) != 0) {
    return;
  }
  steps.push_back({path, "plain", [=] { return replace(plain_text_at(path)); }});
  std::vector<std::string> parts;
  std::vector<std::string> names;
  for (const Character& character : characters(text)) {
    const bool is_plain = character.code < 0x80 && std::isalnum(character.bytes[0]) != 0;
    names.push_back(is_plain || has(parts, character.bytes) ? "" : fmt::format("'{}'", character.bytes));
    parts.emplace_back(character.bytes);
  }
  if (parts.size() > 1) {
    add_list_steps(
        parts, names, path, [=](const std::vector<std::string>& kept) { return replace(join(kept, "")); },
        steps);
  }
}

void add_number_steps(const Json& number, const std::string& path, const Replace& replace, Steps& steps) {
  const auto add = [&](const char* name, const Json& value) {
    if (value.dump().size() < number.dump().size() || (value.count() && value.count() < number.count())) {
      steps.push_back({path, name, [=] { return replace(value); }});
    }
  };
  add("one", 1);
  if (const auto count = number.count(); count > 3) {
    add("half", *count / 2);
  } else if (!number.integer()) {
    add("short", 1.5);
    add("positive", std::abs(*number.number()));
  }
}

void add_steps(const Json& value, const std::string& path, const Replace& replace, Steps& steps);

void add_object_steps(const Json& object, const std::string& path, const Replace& replace, Steps& steps) {
  const auto build = [=](const std::vector<Json::Member>& members) {
    Json json = Json::object();
    std::ranges::for_each(members,
                          [&](const Json::Member& member) { json.set(member.first, member.second); });
    return replace(json);
  };
  const std::vector<Json::Member> members = object.members();
  std::vector<std::string> names;
  std::ranges::transform(members, std::back_inserter(names), &Json::Member::first);
  // Many faults are on one route, so a request first keeps its route beside the one field.
  const bool has_route = object.has("api") && !is_free(path);
  const auto build_on_route = [=](std::vector<Json::Member> kept) {
    if (has_route && kept.size() == 1) {
      kept.emplace_back("api", object["api"]);
    }
    return build(kept);
  };
  add_list_steps(members, names, path, build_on_route, steps);
  if (has_route) {
    steps.push_back(
        {path, "chat route", [=] { return replace(Json(object).set("api", name_of(Api::chat))); }});
  }
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::string key = members[i].first;
    if (is_free(path) && key.size() > 1) {
      std::vector<Json::Member> renamed = members;
      renamed[i].first = std::string(1, static_cast<char>('b' + i));
      steps.push_back({path, "rename " + key, [=] { return build(renamed); }});
    }
    add_steps(
        members[i].second, fmt::format("{}/{}", path, key),
        [=](const Json& inner) { return replace(Json(object).set(key, inner)); }, steps);
  }
}

void add_array_steps(const Json& array, const std::string& path, const Replace& replace, Steps& steps) {
  const std::vector<Json> items = array.items();
  std::vector<std::string> names;
  while (names.size() < items.size()) {
    names.push_back(std::to_string(names.size()));
  }
  add_list_steps(items, names, path, [=](const std::vector<Json>& kept) { return replace(kept); }, steps);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto replace_item = [=](const Json& inner) {
      std::vector<Json> changed = items;
      changed[i] = inner;
      return replace(changed);
    };
    add_steps(items[i], fmt::format("{}/{}", path, i), replace_item, steps);
  }
}

void add_steps(const Json& value, const std::string& path, const Replace& replace, Steps& steps) {
  const bool is_member = is_free(path) && !path.ends_with("/arguments") && !path.ends_with("/format");
  if (is_member && !value.is_string()) {
    steps.push_back({path, "plain", [=] { return replace(plain_text_at(path)); }});
    std::vector<Json> inner = value.items();
    std::ranges::transform(value.members(), std::back_inserter(inner), &Json::Member::second);
    for (std::size_t i = 0; i < inner.size(); ++i) {
      steps.push_back({path, fmt::format("lift {}", i), [=, item = inner[i]] { return replace(item); }});
    }
  }
  const auto is_under = [&](const char* field) { return !is_free(path) && contains(path, field); };
  if (value.is_object()) {
    add_object_steps(value, path, replace, steps);
  } else if (value.is_array()) {
    add_array_steps(value, path, replace, steps);
  } else if (std::ranges::none_of(
                 std::array{"/api", "/forms", "/styles", "/choice", "/operation", "/options"}, is_under)) {
    if (value.is_string()) {
      add_string_steps(value.text(), path, replace, steps);
    } else if (value.number()) {
      add_number_steps(value, path, replace, steps);
    }
  }
}

} // namespace

Shrinker::Shrinker(const EpisodeSpec& episode) : m_current(brief_json(episode)), m_seen{m_current.dump()} {
  list_steps();
}

void Shrinker::list_steps() {
  m_steps.clear();
  m_next = 0;
  add_steps(m_current, "", [](const Json& whole) { return whole; }, m_steps);
}

std::optional<EpisodeSpec> Shrinker::next() {
  while (m_next < m_steps.size()) {
    const Step& step = m_steps[m_next++];
    if (!m_tried.emplace(step.path, step.name).second) {
      continue;
    }
    auto episode = from_json<EpisodeSpec>(step.apply());
    m_proposed = brief_json(episode);
    if (!episode.requests.empty() && m_seen.insert(m_proposed.dump()).second) {
      return episode;
    }
  }
  return std::nullopt;
}

void Shrinker::accept() {
  // The items of a list have moved, so what was tried on them says nothing now. An object's keys stay.
  const Step& step = m_steps.at(m_next - 1);
  const bool names_a_key = std::isalpha(step.name.back()) != 0 && contains(step.name, " ");
  if (!names_a_key) {
    std::erase_if(m_tried, [&](const auto& tried) {
      const bool keeps_one =
          tried.first == step.path && tried.second.starts_with("keep") && step.name.starts_with("drop");
      return (tried.first + "/").starts_with(step.path + "/") && !keeps_one;
    });
  }
  m_current = m_proposed;
  list_steps();
}

} // namespace assay
