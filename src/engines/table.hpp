#pragma once

#include "engines/kind.hpp"

#include <span>

namespace assay::engine {

/// Returns every kind of server, in the order in which they are tried on an unknown one.
std::span<const EngineKind* const> engine_kinds();

/// Returns null if the server answers as no known engine does.
const EngineKind* recognise(const Query& query);

/// Finds an engine by any of its names. Throws UsageError.
const EngineKind& engine_named(std::string_view name);

/// Returns the kind that `facts` name, or plain OpenAI if they name none.
const EngineKind& kind_of(const Facts& facts);

/// Returns whether a program, named as by `gate::engine_in`, is an engine that lists its flags under
/// `--help`.
bool has_flag_help(std::string_view program);

/// Returns whether an executable of this name does an engine's arithmetic.
bool is_payload_program(std::string_view name);

/// Returns the prefixes of all the engines' environment variables.
std::vector<std::string> engine_variable_prefixes();

/// Returns the model at this path, in the hub's cache or in an engine's own store. Throws UsageError.
fs::path require_model(const std::string& name);

} // namespace assay::engine
