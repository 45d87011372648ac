#include "generate/episodes/values.hpp"

#include "base/pattern.hpp"
#include "generate/episodes/text.hpp"

#include <cmath>
#include <ranges>

namespace assay {

namespace {

const std::vector<std::string> k_plain_keys{"a", "city", "query", "file_path", "count", "a_b", "Limit"};

const std::vector<std::string> k_reserved_keys{
    "name", "arguments", "type", "properties", "required", "description", "items", "parameters", "function"};
const std::vector<std::string> k_unusual_keys{"max-count", "a.b", "two words", "größe", "-i", "2nd"};

constexpr int k_deepest_value = 3;

class ValueGenerator {
public:
  ValueGenerator(stats::Random& random, const std::vector<std::size_t>& text_kinds, bool is_varied)
      : m_random(random), m_text_kinds(text_kinds), m_is_varied(is_varied) {}

  Json object(int depth) {
    Json json = Json::object();
    for (auto left = m_random.pick(std::array{0, 1, 1, 2, 2, 2, 3, 4}); left > 0; --left) {
      const std::size_t kind = m_is_varied ? m_random.below(8) : 2;
      const std::string key =
          m_random.pick(kind == 0 ? k_reserved_keys : (kind == 1 ? k_unusual_keys : k_plain_keys));
      json.set(key, value(depth + 1));
    }
    return json;
  }

private:
  Json value(int depth) {
    switch (m_is_varied ? m_random.below(depth < k_deepest_value ? 12 : 9) : m_random.below(4)) {
    case 3:
      return m_random.below(100);
    case 4:
      return m_random.pick(
          std::array<std::int64_t, 5>{0, -7, 1'000'000, 4'294'967'296, 9'007'199'254'740'993});
    case 5:
      return number();
    case 6:
      return m_random.below(2) == 0;
    case 7:
      return m_random.below(2) == 0 ? Json() : Json("");
    case 8:
      return m_random.below(2) == 0 ? number() : Json(std::to_string(m_random.below(1000)));
    case 9:
    case 10:
      return array(depth);
    case 11:
      return object(depth);
    default:
      return awkward_text(m_random, m_text_kinds);
    }
  }

  Json number() {
    const std::size_t digits = m_random.pick(std::array{15U, 25U, 314'159'265U});
    const int exponent = m_random.pick(std::array{-1, -1, -2, -8, -8, -12, 21});
    const char* sign = m_random.below(4) == 0 ? "-" : "";
    return *Json::parse(fmt::format("{}{}e{}", sign, digits, exponent));
  }

  Json array(int depth) {
    Json json = Json::array();
    for (std::size_t left = m_random.below(3); left > 0; --left) {
      json.push(value(depth + 1));
    }
    return json;
  }

  stats::Random& m_random;
  const std::vector<std::size_t>& m_text_kinds;
  bool m_is_varied;
};

class SchemaWriter {
public:
  explicit SchemaWriter(const std::vector<SchemaStyle>& styles) : m_styles(styles) {}

  Json root(const Json& object) {
    Json schema = of_object(object);
    return m_definitions.is_null() ? schema : schema.set("$defs", m_definitions);
  }

private:
  bool uses(SchemaStyle style) const { return has(m_styles, style); }

  Json of_object(const Json& object) {
    std::vector<Json::Member> members = object.members();
    Json required = Json::array();
    if (uses(SchemaStyle::last_required) && !members.empty()) {
      required.push(members.back().first);
    }
    if (uses(SchemaStyle::reversed)) {
      std::ranges::reverse(members);
    }
    Json properties = Json::object();
    for (const auto& [key, value] : members) {
      properties.set(key, of_member(value));
      if (!uses(SchemaStyle::optional) && !uses(SchemaStyle::last_required)) {
        required.push(key);
      }
    }
    Json schema = Json::object({{"type", "object"}, {"properties", properties}, {"required", required}});
    return uses(SchemaStyle::closed) ? schema.set("additionalProperties", false) : schema;
  }

  /// Some formats write a string without quotes, so one that spells null could not be told from it.
  Json of_member(const Json& value) {
    Json schema = of_value(value);
    const bool may_be_null = !value.is_null() && !has(std::array{"null", "none"}, lower(trim(value.text())));
    if (uses(SchemaStyle::references) && value.is_object()) {
      const std::string name = fmt::format("Part{}", m_definitions.members().size());
      m_definitions.set(name, schema);
      return Json::object({{"$ref", "#/$defs/" + name}});
    }
    if (uses(SchemaStyle::any_of) && may_be_null) {
      return Json::object({{"anyOf", Json::array({schema, Json::object({{"type", "null"}})})}});
    }
    return uses(SchemaStyle::nullable) && may_be_null
               ? schema.set("type", Json::array({schema["type"], "null"}))
               : schema;
  }

  Json of_value(const Json& value) {
    if (value.is_object()) {
      return of_object(value);
    }
    Json schema = Json::object({{"type", value.integer() ? "integer" : value.type()}});
    if (value.is_array()) {
      std::vector<Json> kinds;
      for (const Json& item : value.items()) {
        if (const Json kind = of_value(item); !has(kinds, kind)) {
          kinds.push_back(kind);
        }
      }
      kinds = kinds.empty() ? std::vector{of_value("")} : kinds;
      schema.set("items", kinds.size() == 1 ? kinds[0] : Json::object({{"anyOf", kinds}}));
    } else if (value.is_string()) {
      constrain_string(value.text(), schema);
    } else if (const auto count = value.count(); count && uses(SchemaStyle::bounds)) {
      schema.set("minimum", 0).set("maximum", count);
    }
    return schema;
  }

  void constrain_string(const std::string& text, Json& schema) const {
    static const Pattern digits(R"(\A\d+\z)");
    static const Pattern word(R"(\A[a-zA-Z]+\z)");
    if (uses(SchemaStyle::enums) && text != "other") {
      schema.set("enum", Json::array({"other", text}));
    } else if (uses(SchemaStyle::patterns) && (digits.is_in(text) || word.is_in(text))) {
      schema.set("pattern", digits.is_in(text) ? R"(^\d+$)" : "^[a-zA-Z]+$");
    } else if (uses(SchemaStyle::bounds)) {
      schema.set("maxLength", text.size() + 1);
    }
  }

  const std::vector<SchemaStyle>& m_styles;
  Json m_definitions;
};

void add_value_features(const Json& value, bool is_nested, std::vector<std::string>& features) {
  constexpr double largest_exact = 9'007'199'254'740'992.0;
  constexpr std::size_t long_number = 8;
  const auto add = [&](bool holds, const std::string& name) {
    if (holds) {
      features.push_back(name);
    }
  };
  add(value.type() == "boolean" || value.is_null() || (is_nested && value.is_object()) || value.is_array(),
      std::string(value.type()));
  add(value == Json(""), "empty string");
  std::ranges::copy(text_features(value.text()), std::back_inserter(features));
  if (const auto number = value.number()) {
    add(true, "number");
    add(*number < 0, "negative number");
    add(value.integer() && std::abs(*number) >= largest_exact, "huge integer");
    add(!value.integer(), "fraction");
    add(contains(value.dump(), "e"), "exponent");
    add(value.dump().size() >= long_number, "many digits");
  }
  const std::vector<Json::Member> members = value.members();
  add(members.size() > 1, "several keys");
  add(!members.empty(), "a key");
  for (const auto& [key, member] : members) {
    add(is_reserved_key(key), "reserved key");
    add(has(k_unusual_keys, key), "unusual key");
    add_value_features(member, true, features);
  }
  std::ranges::for_each(value.items(), [&](const Json& item) { add_value_features(item, true, features); });
}

} // namespace

Json random_object(stats::Random& random, const std::vector<std::size_t>& text_kinds, bool is_varied) {
  return ValueGenerator(random, text_kinds, is_varied).object(0);
}

std::vector<Json> example_objects() {
  std::vector<Json> objects;
  const Json values =
      *Json::parse(R"([false, 1.5e-7, null, "", -7, 9007199254740993, 3.14159265, 2.5e22, [], ["a", 1],
                                       {}, {"b": [{"c": true}]}])");
  for (const Json& value : values.items()) {
    objects.push_back(Json::object({{"a", value}}));
  }
  for (const auto* keys : {&k_reserved_keys, &k_unusual_keys}) {
    Json& object = objects.emplace_back();
    std::ranges::for_each(*keys | std::views::take(4), [&](const std::string& key) { object.set(key, "a"); });
  }
  return objects;
}

Json schema_for(const Json& object, const std::vector<SchemaStyle>& styles) {
  return SchemaWriter(styles).root(object);
}

bool is_reserved_key(const std::string& key) {
  return has(k_reserved_keys, key);
}

std::vector<std::string> value_features(const Json& object) {
  std::vector<std::string> features;
  if (object.is_object()) {
    add_value_features(object, false, features);
  }
  return features;
}

} // namespace assay
