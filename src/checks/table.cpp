#include "checks/table.hpp"

#include "checks/common/cases.hpp"

namespace assay::checks {

// Each is defined in its group's folder.
Procedure check_start, check_exclusive, check_stable, check_abilities, check_pins, check_parity, check_speed,
    check_tuning, check_counts, check_image_tokens, check_invariants, check_search, check_reference,
    check_vision_parity, check_vision_score, check_command, check_request, check_log, check_traffic_prompts,
    check_traffic_replies, check_traffic_answers, check_placement, check_heavy_use, check_loaded_memory,
    check_acceptance;
CaseList survival_cases, bos_cases, special_cases, prompt_cases, id_cases, added_cases, format_cases,
    status_cases, usage_cases, timing_cases, logprob_cases, stream_cases, utf8_cases, stop_cases, flush_cases,
    route_cases, variant_cases, effect_cases, neutral_cases, seed_cases, draw_cases, isolation_cases,
    launch_cases, schema_cases, grammar_cases, invalid_constraint_cases, tool_parse_cases, tool_choice_cases,
    channel_cases, reasoning_format_cases, replay_cases, extension_cases, continuation_cases, edit_cases,
    return_cases, turn_cases, user_prompt_cases, walk_cases, batch_cases, length_cases, context_cases,
    overflow_cases, sweep_cases, reach_cases, speculation_cases, sight_cases, contrast_cases,
    vision_format_cases, embedding_batch_cases, long_embedding_cases, distinct_embedding_cases,
    embedding_parity_cases, cancel_cases, leak_cases, drift_cases;

namespace {

template <Role role>
bool has_role(const Item& item) {
  return item.command && item.command->role == role;
}

bool has_request(const Item& item) {
  return item.request.has_value();
}

bool has_log(const Item& item) {
  return item.log.has_value();
}

bool tunes(const Item& item) {
  return item.tuning.has_value();
}

} // namespace

std::span<const Question> all_questions() {
  constexpr Policy generated{.on_mirror = OnMirror::preferred,
                             .stage = Stage::search,
                             .priority = -1,
                             .required = Required::by_id,
                             .judge_version = 5};
  constexpr Policy generated_in_comparison{.needs = Need::baseline,
                                           .on_mirror = OnMirror::preferred,
                                           .stage = Stage::search,
                                           .required = Required::by_id};
  constexpr Policy heavy_use{
      .needs = Need::baseline, .required = Required::by_id, .heavy_use = true, .judge_version = 3};

  // clang-format off
  static const std::vector<Question> table{
    {"identity.start", "Does the engine load its model and answer?",
     check_start, {.on_mirror = OnMirror::runs, .stage = Stage::start, .priority = 0, .housekeeping = true, .always_runs = true}},
    {"identity.exclusive", "Did a server given by URL have no other client?",
     check_exclusive, {.on_mirror = OnMirror::runs, .stage = Stage::end, .priority = 0, .required = Required::by_id, .housekeeping = true, .always_runs = true}},
    {"identity.stable", "Are the arm's code and model the same at the end as at the start?",
     check_stable, {.on_mirror = OnMirror::runs, .stage = Stage::end, .priority = 0, .required = Required::by_id, .housekeeping = true, .always_runs = true}},
    {"identity.abilities", "Does the new arm have the baseline's context, slots and abilities?",
     check_abilities, {.needs = Need::baseline, .on_mirror = OnMirror::runs, .priority = 0}},
    {"identity.placement", "Are the new arm's weights and cache on the GPU wherever the baseline's are?",
     check_placement, {.needs = Need::baseline, .on_mirror = OnMirror::runs, .priority = -2, .required = Required::by_id}},
    {"identity.profile", "Is there one profile for this platform and version?",
     check_pins, {.needs = Need::profile, .stage = Stage::parity, .priority = 0}},
    {"identity.pin", "Are the executable, libraries, payloads and toolchain those of the profile?"},
    {"identity.model", "Are the model's files, template and devices those of the profile?"},
    {"identity.settings", "Are the context, the cache type and the other settings those of the profile?"},
    {"identity.payload", "Is every payload that can be observed pinned?"},

    {"parity.answers", "Do both arms give the same distributions at every position, within measured noise?",
     check_parity, {.needs = Need::baseline, .stage = Stage::parity, .priority = 2, .required = Required::always, .judge_version = 4}},
    {"parity.prompt", "Do both arms make the same number of tokens of each prompt?",
     {}, {.required = Required::always}},
    {"parity.output", "Is the new arm free of errors, loops and empty output that the baseline lacks?",
     {}, {.required = Required::always}},
    {"reference.nearer", "Where the arms differ, is the new one no farther from the reference?"},

    {"traffic.prompts", "Is each of your own requests taken, and do both arms make the same prompt of it?",
     check_traffic_prompts, {.needs = Need::traffic, .on_mirror = OnMirror::preferred, .stage = Stage::parity, .priority = -1, .required = Required::always}},
    {"traffic.replies", "Do your own requests get well-formed replies, with their calls parsed and their schemas met?",
     check_traffic_replies, {.needs = Need::traffic, .stage = Stage::parity, .priority = 1, .required = Required::always}},
    {"traffic.cache", "Does each turn of your own conversations reuse as much of the last as on the baseline?"},
    {"traffic.answers", "Do both arms give the same distributions after your own requests?",
     check_traffic_answers, {.needs = Need::traffic, .stage = Stage::parity, .priority = 2}},

    {"speed.prefill", "Does the new arm read a prompt as fast?",
     check_speed, {.needs = Need::baseline, .stage = Stage::speed, .judge_version = 7}},
    {"speed.decode", "Does it generate as fast?"},
    {"speed.ttft", "Does the first token of a short prompt come as soon?"},
    {"speed.throughput", "Under `bench`, do all its streams together generate as fast?"},
    {"speed.tune", "Which setting of the knobs is faster and costs nothing else, if any is?",
     check_tuning, {.applies = tunes, .judge_version = 2}},
    {"speed.knob", "Does a knob change speed at all?"},
    {"speed.curve", "How fast is each setting, and which are on the plateau?"},
    {"speed.gain", "Does a candidate's gain hold on fresh rounds, for each model?"},
    {"speed.guard", "Does it keep parity, memory, the other metric and concurrent load?"},

    {"speed.depth", "Does it generate as fast deep in its context?", check_heavy_use, heavy_use},
    {"speed.context", "Does it read a long context as fast?", {}, heavy_use},
    {"speed.turn", "Does the next turn of a long, cached context start as soon?", {}, heavy_use},
    {"speed.late", "Does it keep its pace late in a long reply?", {}, heavy_use},
    {"speed.streams", "Does it generate as fast with every slot busy?", {}, heavy_use},
    {"speed.stall", "Does a long prompt hold up another stream no longer?", {}, heavy_use},
    {"speed.load", "Does it load as soon?", {}, heavy_use},
    {"memory.peak", "Does it need no more memory, on the host or a GPU, under a long context and several streams?", {}, heavy_use},
    {"memory.growth", "Does its memory grow no faster with the context?", {}, heavy_use},
    {"memory.loaded", "Does it need no more memory once loaded?",
     check_loaded_memory, {.needs = Need::baseline, .model = Model::any, .on_mirror = OnMirror::runs, .priority = 0}},

    {"tokens.text", "Do ASCII, case, accents and other scripts survive the tokenizer?",
     survival_cases, {.priority = 0}},
    {"tokens.bos", "Does a prompt open with one BOS, or none where the model has none?",
     bos_cases, {.priority = 0}},
    {"tokens.special", "Is each special token one id?", special_cases, {.priority = 0}},
    {"tokens.prompt", "Does each route read a prompt as it was sent, untrimmed and untidied?",
     prompt_cases, {.priority = 0, .cost = Cost::high}},
    {"tokens.ids", "Does it make the same tokens of a text as the model's own tokenizer?",
     id_cases, {.required = Required::by_id}},
    {"tokens.added", "Do the model's files agree on its added tokens, and does the engine know them?",
     added_cases, {.required = Required::by_id}},
    {"tokens.count", "Do fixed texts and chats make as many tokens as the profile says?",
     check_counts, {.needs = Need::profile}},
    {"parity.canary", "Do two short prompts get the distributions that the profile keeps?",
     {}, {.required = Required::always}},
    {"tokens.image", "Do images of each size and shape cost the tokens that they did?",
     check_image_tokens, {.required = Required::if_relevant}},

    {"api.format", "Does each route's reply, streamed and not, have the documented fields and types?",
     format_cases, {.priority = 0}},
    {"api.status", "Is a malformed request refused with a 4xx?",
     status_cases, {.on_mirror = OnMirror::runs, .priority = 0, .disruptive = true}},
    {"api.usage", "Are limits of 1 and more kept, and do the counts and the finish reason match a recount?",
     usage_cases, {.priority = 0}},
    {"api.timings", "Do the engine's own timings match the wire?", timing_cases, {.priority = 0}},
    {"api.logprobs", "Are log-probabilities there for each token, and do they belong to it?",
     logprob_cases, {.priority = 0}},
    {"api.stream", "Is a streamed reply the same as a whole one?",
     stream_cases, {.priority = 0, .cost = Cost::high}},
    {"api.utf8", "Do split characters arrive whole, and is an invalid byte survived?",
     utf8_cases, {.priority = 0, .cost = Cost::high}},
    {"api.stop", "Does a stop string that spans tokens end the reply?", stop_cases, {.priority = 0}},
    {"api.flush", "Is text that may begin a stop string sent when the reply ends?",
     flush_cases, {.priority = 0, .cost = Cost::high, .required = Required::by_id}},
    {"api.routes", "Is a reply the same on each route, with log-probabilities and without?",
     route_cases, {.priority = 0, .cost = Cost::high}},
    {"api.parity", "Do both arms treat moderate options and unusual prompts alike?",
     variant_cases, {.needs = Need::baseline, .priority = 0, .cost = Cost::high, .required = Required::by_id}},
    {"api.invariants", "Does every reply of the run keep its format, limit, counts, stop strings and schema?",
     check_invariants, {.stage = Stage::review, .required = Required::by_id}},

    {"api.requests", "Is every generated request served, with no error, refusal, crash or hang?",
     check_search, generated},
    {"api.events", "Does each reply and stream of every route obey its protocol?", {}, generated},
    {"api.text", "Does the text come out as it was said, up to its limit or stop string, and end for the right reason?", {}, generated},
    {"api.history", "Does a reply go back in as the next turn's history?", {}, generated},
    {"api.latency", "Is the new arm free of long stalls that only some requests meet?", {}, generated_in_comparison},
    {"template.content", "Does every message, call, result and tool reach the model whole, once and in order?", {}, generated},
    {"template.routes", "Does a conversation give the same prompt on every route, however it is written?", {}, generated},
    {"template.changes", "Do both arms make the same prompt of each conversation?", {}, generated_in_comparison},
    {"tools.calls", "Are a turn's calls, as the template writes them, parsed back with every value intact?", {}, generated},
    {"reasoning.turns", "Is a turn's reasoning, as the template writes it, parsed back into its own field?", {}, generated},
    {"structured.values", "Does a schema let its values through, and keep other text out?", {}, generated},
    {"options.sampling", "Do the options leave exactly the tokens that they should, of three with known chances?", {}, generated},
    {"cache.states", "Is a prompt reused as the engine's state says, through evictions, saves and restores?", {}, generated},

    {"options.effect", "Does each documented option, at an extreme value, take effect or get refused?",
     effect_cases, {.priority = 1}},
    {"options.neutral", "Does each, at its neutral value, change nothing?",
     neutral_cases, {.priority = 1, .cost = Cost::high}},
    {"options.seed", "Does one seed repeat, and do two differ?",
     seed_cases, {.priority = 1, .cost = Cost::high}},
    {"options.draws", "Are sampled tokens as likely as their log-probabilities say?",
     draw_cases, {.priority = 1, .cost = Cost::high, .required = Required::by_id}},
    {"options.isolation", "Do a request's options and schema end with it?",
     isolation_cases, {.priority = 1, .cost = Cost::high}},
    {"options.launch", "Does the server do what its launch flags and its model file asked for?",
     launch_cases, {.priority = 1}},

    {"structured.schema", "Does a schema, small or large, hold against a contrary prompt?",
     schema_cases, {.on_mirror = OnMirror::runs, .priority = 0, .cost = Cost::high}},
    {"structured.grammar", "Does a grammar?", grammar_cases, {.on_mirror = OnMirror::runs, .priority = 0}},
    {"structured.invalid", "Is an invalid schema or grammar refused?",
     invalid_constraint_cases, {.on_mirror = OnMirror::runs, .priority = 0, .disruptive = true}},

    {"tools.parse", "Is a forced call parsed, whatever its key order, names or braces, streamed and not?",
     tool_parse_cases, {.on_mirror = OnMirror::superseded, .priority = 0}},
    {"tools.choice", "Is the tool that tool_choice names the one called?",
     tool_choice_cases, {.on_mirror = OnMirror::superseded, .priority = 0}},

    {"reasoning.channel", "Does reasoning stay in its own field, streamed and not?",
     channel_cases, {.on_mirror = OnMirror::superseded, .priority = 1}},
    {"reasoning.format", "With reasoning on, does a format hold for the answer?",
     reasoning_format_cases, {.on_mirror = OnMirror::superseded, .priority = 1}},

    {"cache.replay", "Does a prompt that is sent again get its cold reply, at block multiples too?",
     replay_cases, {.priority = 3}},
    {"cache.extension", "Does a prompt that extends a cached one?",
     extension_cases, {.priority = 3, .cost = Cost::high}},
    {"cache.continuation", "Does a prompt made of the last prompt and its whole reply?",
     continuation_cases, {.priority = 3, .cost = Cost::high, .disruptive = true}},
    {"cache.edit", "Does a prompt that was edited in the middle or at its end, or cut short?",
     edit_cases, {.priority = 3, .cost = Cost::high}},
    {"cache.return", "Does a prompt that comes back after another (A, B, A)?",
     return_cases, {.priority = 3, .cost = Cost::high}},
    {"cache.turn", "Does the next turn of a chat?", turn_cases, {.priority = 3, .cost = Cost::high}},
    {"cache.prompts", "Do your own prompts, sent in order, and how much of them is reused?",
     user_prompt_cases, {.priority = 3}},

    {"cache.walks", "Do generated prompts that extend, cut, displace and overlap one another get their cold replies?",
     walk_cases, {.priority = 3, .cost = Cost::high, .required = Required::by_id}},
    {"batch.agreement", "Do unequal prompts get the same replies together as alone, with no marker crossing?",
     batch_cases, {.priority = 3, .cost = Cost::high}},

    {"boundary.length",
     "Does prefill agree with decode at n-1, n and n+1 tokens, around each tile, batch and window size?",
     length_cases, {.priority = 3, .cost = Cost::high}},
    {"boundary.context", "Does the engine cope with a prompt that all but fills its context?",
     context_cases, {.priority = 3, .cost = Cost::high, .disruptive = true}},
    {"boundary.overflow", "Is a prompt past the context refused or flagged, and not silently cut?",
     overflow_cases, {.priority = 1, .disruptive = true}},
    {"boundary.sweep", "Is it right at every length of a short prompt, and all through a long reply?",
     sweep_cases, {.priority = 3}},
    {"boundary.reach", "Do both arms answer a very long prompt alike?",
     reach_cases, {.needs = Need::baseline, .priority = 3, .required = Required::by_id}},

    {"reference.distance", "Is it as near to the exact model as deliberate rounding allows?",
     check_reference},
    {"reference.mistakes", "Is its error unlike that of each known mistake, such as a wrong RoPE base?",
     {}, {.min_depth = Depth::standard}},

    {"speculation.agreement", "With drafts really accepted, is each token the one that plain decoding gives?",
     speculation_cases, {.priority = 3, .cost = Cost::high}},
    {"speculation.acceptance", "Are as many of the new arm's drafts accepted?",
     check_acceptance, {.needs = Need::baseline, .priority = 3, .required = Required::by_id}},

    {"vision.sees", "Does the model see an image's colour, however it is asked, without refusing?",
     sight_cases, {.model = Model::vision}},
    {"vision.overflow", "Does an image of extreme contrast leave the engine sound?",
     contrast_cases, {.model = Model::vision}},
    {"vision.format", "Does a format hold with an image, and with thinking?",
     vision_format_cases, {.model = Model::vision}},
    {"vision.parity", "Do both arms give the same distributions about images?",
     check_vision_parity, {.needs = Need::baseline, .model = Model::vision, .judge_version = 2}},
    {"vision.score", "Does it still find boxes, read fine text and invoices, and tell several images apart?",
     check_vision_score, {.min_depth = Depth::standard}},

    {"embeddings.batch", "Does a text get the same vector in a batch as alone?",
     embedding_batch_cases, {.model = Model::any, .priority = 0}},
    {"embeddings.long", "Is an input longer than a batch embedded or refused, and the server left alive?",
     long_embedding_cases, {.model = Model::any, .priority = 0, .disruptive = true}},
    {"embeddings.distinct", "Do distinct texts get distinct vectors?",
     distinct_embedding_cases, {.model = Model::any, .priority = 0}},
    {"embeddings.parity", "Do both arms give the same vectors?",
     embedding_parity_cases, {.needs = Need::baseline, .model = Model::any, .priority = 0}},

    {"cancel.disconnect", "After a disconnect, does the slot come free, and is the next answer right?",
     cancel_cases, {.cost = Cost::high, .disruptive = true}},

    {"soak.memory", "Does the memory of the engine's processes level off, caches aside?",
     leak_cases, {.model = Model::any, .cost = Cost::high, .disruptive = true}},
    {"soak.drift", "Does the run's first request get the same reply at its end?",
     drift_cases, {.cost = Cost::high, .required = Required::by_id}},

    {"command.run", "Does your command end as expected, with the output and numbers that you expect?",
     check_command, {.required = Required::always, .applies = has_role<Role::test>}},

    {"plan.precondition", "Does the host have what the plan requires?",
     check_command, {.required = Required::always, .housekeeping = true, .applies = has_role<Role::precondition>}},
    {"plan.setup", "Does the set-up succeed?",
     check_command, {.required = Required::always, .housekeeping = true, .applies = has_role<Role::setup>}},
    {"plan.fact", "What does a fact's command print?",
     check_command, {.required = Required::always, .housekeeping = true, .applies = has_role<Role::fact>}},
    {"plan.cleanup", "Does the clean-up succeed?",
     check_command, {.required = Required::always, .housekeeping = true, .applies = has_role<Role::cleanup>}},

    {"request.reply", "Does your own request get the reply that you expect?",
     check_request, {.required = Required::always, .applies = has_request}},

    {"log.lines", "Did the arm log what it must during the step, and nothing that it must not?",
     check_log, {.stage = Stage::after_exit, .required = Required::always, .applies = has_log}},
  };
  // clang-format on
  return table;
}

const Policy& policy_of(std::string_view id) {
  static const Policy plain;
  const std::span<const Question> all = all_questions();
  auto row = std::ranges::find(all, id, &Question::id);
  if (row == all.end()) {
    row =
        std::ranges::find(all, group_of(id), [](const Question& question) { return group_of(question.id); });
  }
  return row == all.end() ? plain : row->policy;
}

} // namespace assay::checks
