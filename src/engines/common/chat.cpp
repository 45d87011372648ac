#include "engines/common/chat.hpp"

#include "engines/common/wire.hpp"

namespace assay::engine {

Json text_parts(const Request& request, const std::string& text, const char* type) {
  const std::size_t cut = has_form(request, Form::split_parts) ? text.find(' ') : std::string::npos;
  Json parts = Json::array({Json::object({{"type", type}, {"text", text.substr(0, cut)}})});
  if (cut != std::string::npos) {
    parts.push(Json::object({{"type", type}, {"text", text.substr(cut)}}));
  }
  return parts;
}

Json text_content(const Request& request, const std::string& text, const char* type) {
  const bool is_list = has_form(request, Form::text_parts) || has_form(request, Form::split_parts);
  return is_list && !text.empty() ? text_parts(request, text, type) : Json(text);
}

std::string role_of(const Request& request, const Message& message) {
  return message.role == "system" && has_form(request, Form::developer_role) ? "developer" : message.role;
}

void add_null_options(const Request& request, std::initializer_list<const char*> fields, Json& body) {
  for (const char* field : fields) {
    if (has_form(request, Form::null_options) && !body.has(field)) {
      body.set(field, {});
    }
  }
}

void expect_fields(Reply& reply, const Json& object, std::string_view what,
                   std::initializer_list<std::string_view> fields) {
  for (const std::string_view field : fields) {
    const std::string_view name = field.substr(0, field.find(':'));
    if (!object.has(name)) {
      expect(reply, false, fmt::format("{} lacks {}", what, name));
    } else if (name != field && !field.ends_with(object[name].type())) {
      expect(reply, false, fmt::format("{} has {} of type {}", what, name, object[name].type()));
    }
  }
}

void expect_named(Reply& reply, const Event& event) {
  expect(reply, event.name == event.json["type"].text(), "an event's name is not its type");
}

} // namespace assay::engine
