#pragma once

#include "config/arm.hpp"
#include "protocol/probe.hpp"

#include <functional>

namespace assay::engine {

/// A server's answer to a question about itself.
struct Answer {
  int status = 0; ///< Zero if there was no reply.
  Json json;
  std::string text;
};

/// Sends a GET to a path of the server, or a POST if there is a body.
using Inquire = std::function<Answer(const std::string& path, const Json& body)>;

struct WireRequest {
  std::string path;
  Json body;
};

/// One JSON document of a reply: the whole body, or one event of a stream.
struct Event {
  Json json;
  Seconds at{};
};

/// What a server says that it is working on.
struct Workload {
  bool busy = false;
  std::vector<std::string> marks; ///< A request leaves one that was not there before.
};

/// How to speak to one kind of engine. To add one, write a file in dialects/ and a row in dialect.cpp.
struct Dialect {
  std::string_view name;

  /// Whether the server answers as this kind of engine does.
  bool (*recognises)(const Inquire& inquire);

  /// What must be known before the first request: at least the model's name. Throws UsageError if the arm
  /// names no model where it must, or one that the server lacks.
  Facts (*describe)(const Inquire& inquire, const ArmSpec& arm);

  /// What can be learnt only once the model is loaded. May be null.
  void (*describe_loaded)(const Inquire& inquire, Facts& facts);

  /// Absent if the engine has no such request.
  std::optional<WireRequest> (*encode)(const Request& request, const Facts& facts);

  /// Fills in `reply` from the events of an answer whose status was 200.
  void (*decode)(const Request& request, const std::vector<Event>& events, Reply& reply);

  /// Absent if this server does not say. May be null.
  std::optional<Workload> (*workload)(const Inquire& inquire);
};

/// Null if the server answers as none of them.
const Dialect* recognise(const Inquire& inquire);

/// By its own name or that of an engine that speaks it. Throws UsageError.
const Dialect& dialect_named(std::string_view name);

} // namespace assay::engine
