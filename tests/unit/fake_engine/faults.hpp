#pragma once

#include "base/text.hpp"
#include "generated_fault.hpp"

#include <initializer_list>
#include <vector>

namespace assay::fake {

/// A way in which the fake engine can be made to misbehave.
enum class Fault {
  // The process.
  does_not_start,
  dies_on_first_request,
  replaced_while_running,
  has_another_client,
  half_the_context,
  falls_back_to_the_cpu,
  asks_for_99_layers, ///< This is no fault, as the model has fewer.
  asks_for_few_layers,
  commands_fail,
  leaks_memory,
  larger_buffers,
  more_mapped_files, ///< This is harmless too.
  memory_for_each_token,
  slow_to_load,
  wears_out,

  // The tokenizer and the chat template.
  tilde_as_space,
  two_bos,
  special_tokens_as_text,
  added_token_unknown,
  tokenizes_in_blocks,
  detokenizer_tidies_spaces,
  trims_prompts,
  decomposes_chats,
  first_text_part_only,
  keeps_nine_messages,
  other_prompt_on_one_route,

  // Validation and limits.
  bad_requests_as_500,
  any_response_format,
  one_token_too_many,
  cut_at_128,
  cuts_long_prompts,
  crashes_near_the_context,

  // The arithmetic.
  other_rounding, ///< This is harmless, and no check may fail it.
  damaged_weights,
  wrong_without_logprobs,
  wrong_when_streamed,
  wrong_at_37,
  wrong_at_64,
  wrong_after_200,
  logprobs_drift_late,
  tail_tile_misread,
  distant_context_masked,
  unverified_drafts,

  // The sampler.
  ignores_options,
  ignores_seed,
  seed_zero_is_random,
  zero_bias_forces,
  negative_bias_ignored,
  bias_outlives_its_request,
  own_temperature,
  temperature_scaled,
  temperature_doubled,
  top_p_inverted,
  frequency_penalty_negated,
  never_greedy,

  // Stop strings and the text of a reply.
  ignores_stop,
  first_stop_only,
  stop_must_be_a_list,
  stops_match_by_their_start,
  held_text_is_lost,
  decodes_tokens_alone,
  invalid_utf8_is_an_error,
  stream_loses_spaces,
  stream_loops_late,
  garbled_at_75,
  long_chats_garbled,

  // The other fields of a reply.
  unasked_usage_chunk,
  fresh_id_for_each_chunk,
  malformed_on_a_cache_hit,
  inflated_timings,
  empty_top_lists,
  short_top_lists,
  streamed_logprobs_lag,
  drafted_tokens_score_zero,

  // Schemas, grammars, tools and reasoning.
  ignores_schema,
  refuses_schemas,
  ignores_bounds,
  ignores_grammar,
  ignores_tool_choice,
  first_tool_always,
  call_needs_name_first,
  call_ends_at_braces_in_a_string,
  no_reasoning_parser,
  schema_applies_to_reasoning,

  // The prompt cache.
  no_cache,
  always_uses_its_cache,
  broken_cache_hit,
  cache_keyed_on_start_and_length,
  cache_keeps_diverging_token,
  shortened_prompt_fails,

  // Slots and batches.
  one_at_a_time,
  broken_batch,
  crossed_markers,
  misread_beside_long_prompt,
  shared_prefix_shares_too_much,
  piece_sent_to_wrong_stream,
  shared_generator,
  queued_requests_lose_sampling,
  one_token_too_many_in_a_batch,
  ignores_hang_ups,

  // Embeddings.
  reversed_embeddings,
  upper_case_unknown,
  crashes_on_long_input,
  loses_the_last_word,

  // Speed.
  slow_prefill,
  slow_decode,
  stalls_late_in_a_reply,
  slow_at_depth,
  slow_on_long_prompts,
  slow_in_a_batch,
  stalled_by_prompts,
  poor_drafts,
};

/// Says how large the engine's model is, by what it costs.
struct ModelSize {
  Seconds load_time{};
  Seconds prefill_per_token{0.0005};
  Seconds decode_per_token{0.014};
  int context = 2048;
  bool fits_twice = true; ///< If not, only one arm is loaded at a time.
};

/// The faults that are switched on. With none, the engine is sound.
class Faults {
public:
  Faults(std::initializer_list<Fault> faults = {}) : m_faults(faults) {}

  bool operator[](Fault fault) const { return has(m_faults, fault); }

  std::optional<GeneratedFault> generated;
  ModelSize size;

private:
  std::vector<Fault> m_faults;
};

} // namespace assay::fake
