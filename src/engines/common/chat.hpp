#pragma once

// The chat protocols share these functions.

#include "engines/kind.hpp"

namespace assay::engine {

inline bool has_form(const Request& request, Form form) {
  return has(request.forms, form);
}

/// Returns the text as a list of parts of this type. It has two if the request splits its texts.
Json text_parts(const Request& request, const std::string& text, const char* type);

/// Returns the text as a string or, if the request has a form that says so, as `text_parts`.
Json text_content(const Request& request, const std::string& text, const char* type);

/// Returns the role that the request gives to a message.
std::string role_of(const Request& request, const Message& message);

/// Sets each of these fields that the body lacks to null, if the request has that form.
void add_null_options(const Request& request, std::initializer_list<const char*> fields, Json& body);

/// Notes a violation for each of these fields that `object` lacks, or holds with another type. A field is
/// written as `name:type`, or as `name` alone if any type will do.
void expect_fields(Reply& reply, const Json& object, std::string_view what,
                   std::initializer_list<std::string_view> fields);

/// Notes a violation unless the event's `event:` line names its type. Clients skip an event that lacks it.
void expect_named(Reply& reply, const Event& event);

} // namespace assay::engine
