#pragma once

// Lists the ids of the few rows that plans, reports and features refer to. checks/table.cpp lists every
// check.

namespace assay::check_id {

constexpr const char* k_start = "identity.start";
constexpr const char* k_profile = "identity.profile";
constexpr const char* k_parity_answers = "parity.answers";
constexpr const char* k_token_count = "tokens.count";
constexpr const char* k_canary = "parity.canary";
constexpr const char* k_image_tokens = "tokens.image";
constexpr const char* k_search = "api.requests";
constexpr const char* k_tune = "speed.tune";
constexpr const char* k_tune_gain = "speed.gain";
constexpr const char* k_tune_guard = "speed.guard";
constexpr const char* k_command = "command.run";
constexpr const char* k_item = "plan.item";
constexpr const char* k_setup = "plan.setup";
constexpr const char* k_fact = "plan.fact";
constexpr const char* k_cleanup = "plan.cleanup";

} // namespace assay::check_id
