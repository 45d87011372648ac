#pragma once

// Reads the body of a client's request, in any protocol.

#include "protocol/request.hpp"

namespace assay {

/// Returns the route, conversation, tools and format of a request. What is not text, such as an image, is
/// left out.
Request conversation_in(const ClientRequest& client);

/// Returns the body with the request's `opening` in its place.
Json opened_body(const ClientRequest& client);

/// Returns the protocol that a path ends with. A path that generates nothing has none.
std::optional<Protocol> protocol_at(std::string_view path);

/// Tells the protocol of a body by its fields. Returns nothing if it is no request.
std::optional<Protocol> protocol_of(const Json& body);

/// Names the roles, parts, options, length and scripts that a request has, in assay's own words.
std::vector<std::string> shapes_of(const ClientRequest& client, const Request& conversation);

/// Returns the size of a conversation's text, calls and tools.
std::size_t bytes_of(const Request& conversation);

} // namespace assay
