#pragma once

// What the dialects share: framing, errors, tokens and options.

#include "engines/dialect.hpp"

namespace assay::engine {

/// The Reply that a response amounts to. It never throws, whatever the engine sent.
Reply read_reply(const Dialect& dialect, const Request& request, const http::Response& response);

/// An entry with "token" or "bytes", "logprob" and perhaps "id".
Token read_token(const Json& entry);

/// Such an entry with its "top_logprobs".
Step read_step(const Json& entry);

/// Likeliest first; among equals the lower id, which is the one that greedy decoding takes.
void sort_by_likelihood(std::vector<Token>& tokens);

std::vector<int> read_ids(const Json& list);
std::vector<double> read_vector(const Json& list);

/// A duration given as a number of `unit`.
std::optional<Seconds> read_time(const Json& value, Seconds unit);

/// Appends output to a channel of the reply, and for a stream notes when it came.
void add_output(const Request& request, const Event& event, std::string_view text, std::string_view reasoning,
                Reply& reply);

/// Notes a violation, once, unless the protocol `holds`.
void expect(Reply& reply, bool holds, const std::string& violation);

/// The request's options over greedy, unpenalised defaults, less those that are not `documented`.
Json sampling_options(const Request& request, const std::vector<std::string>& documented);

/// The model that the arm names among those `served`, or the only one. Throws UsageError.
std::string choose_model(const ArmSpec& arm, const std::vector<std::string>& served);

/// Throws UsageError if the arm names a model, and the server lists others. A file may be named without its
/// folder or its extension.
void require_served(const ArmSpec& arm, const std::vector<std::string>& served);

/// The value of the last of these flags in the arm's command, after a space or `=`, or else that of
/// `variable`. A flag may have `_` for `-`. Python's own `-m` is not the engine's.
std::optional<std::string> launch_setting(const ArmSpec& arm, const std::vector<std::string>& flags,
                                          const std::string& variable = {});

std::optional<int> launch_count(const ArmSpec& arm, const std::vector<std::string>& flags,
                                const std::string& variable = {});

/// The sampling defaults that the command sets, by the flags that llama-server and mlx-lm share.
Json launch_sampling(const ArmSpec& arm);

/// Those that llama.cpp's variables set, such as `LLAMA_ARG_TOP_K`. Builds differ in which of them they read.
Json sampling_variables(const Environment& environment);

} // namespace assay::engine
