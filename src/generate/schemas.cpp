#include "generate/schemas.hpp"

namespace assay {

Json object_schema(const Json& properties) {
  Json required = Json::array();
  for (const auto& [name, schema] : properties.members()) {
    required.push(name);
  }
  return Json::object({{"type", "object"},
                       {"properties", properties},
                       {"required", required},
                       {"additionalProperties", false}});
}

Json schema_forcing(const Json& value) {
  if (!value.is_object()) {
    return Json::object({{"type", value.type()}, {"enum", Json::array({value})}});
  }
  Json properties = Json::object();
  for (const auto& [name, member] : value.members()) {
    properties.set(name, schema_forcing(member));
  }
  return object_schema(properties);
}

Json tool_schema(const std::string& name, const char* description, const Json& parameters) {
  const Json function =
      Json::object({{"name", name}, {"description", description}, {"parameters", parameters}});
  return Json::object({{"type", "function"}, {"function", function}});
}

} // namespace assay
