#include "oracle/json_schema.hpp"

#include "base/pattern.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <cmath>

namespace assay::oracle {

namespace {

bool has_type(const Json& value, const std::string& type) {
  const auto number = value.number();
  if (type == "number" || type == "integer") {
    return number && (type == "number" || std::floor(*number) == *number);
  }
  return type.empty() || value.type() == type;
}

bool is_within(double amount, const Json& least, const Json& most) {
  return amount >= least.number().value_or(amount) && amount <= most.number().value_or(amount);
}

class Validator {
public:
  explicit Validator(Json definitions) : m_definitions(std::move(definitions)) {}

  bool accepts(const Json& value, const Json& given) const {
    const std::string reference = given["$ref"].text();
    const Json schema = reference.empty() ? given : m_definitions[reference.substr(reference.rfind('/') + 1)];
    if (!has_type(value, schema["type"].text()) || (schema.has("const") && value != schema["const"]) ||
        (schema.has("enum") && !has(schema["enum"].items(), value))) {
      return false;
    }
    if (value.is_object()) {
      return accepts_object(value, schema);
    }
    if (value.is_array()) {
      const std::vector<Json> items = value.items();
      return is_within(static_cast<double>(items.size()), schema["minItems"], schema["maxItems"]) &&
             std::ranges::all_of(items, [&](const Json& item) { return accepts(item, schema["items"]); });
    }
    if (value.is_string()) {
      return !schema.has("pattern") || Pattern(schema["pattern"].text()).is_in(value.text());
    }
    return !value.number() || is_within(*value.number(), schema["minimum"], schema["maximum"]);
  }

private:
  bool accepts_object(const Json& value, const Json& schema) const {
    const Json properties = schema["properties"];
    const auto is_present = [&](const Json& name) { return value.has(name.text()); };
    const auto is_allowed = [&](const Json::Member& member) {
      return properties.has(member.first) ? accepts(member.second, properties[member.first])
                                          : schema["additionalProperties"] != Json(false);
    };
    return std::ranges::all_of(schema["required"].items(), is_present) &&
           std::ranges::all_of(value.members(), is_allowed);
  }

  Json m_definitions;
};

} // namespace

bool satisfies(const Json& value, const Json& schema) {
  return Validator(schema["$defs"]).accepts(value, schema);
}

} // namespace assay::oracle
