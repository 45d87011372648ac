// Every check passes the sound fake engine, and fails the same engine made faulty.

#include "base/file.hpp"
#include "checks/blocking.hpp"
#include "checks/check.hpp"
#include "fake_engine/run.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <source_location>

namespace assay::fake {

namespace {

using enum Fault;

struct Detection {
  std::string id;
  Faults faults;
  std::string reason;
  Status status = Status::fail;
  std::source_location where = std::source_location::current();
};

const std::vector<Detection> k_detections{
    {"identity.start", {dies_on_first_request}, "not_working"},
    {"identity.start", {does_not_start}, "not_started", Status::error},
    {"identity.stable", {replaced_while_running}, "changed", Status::error},
    {"identity.exclusive", {has_another_client}, "contended", Status::unresolved},
    {"identity.abilities", {half_the_context}, "smaller"},
    {"identity.placement", {falls_back_to_the_cpu}, "moved_to_cpu"},
    {"identity.placement", {asks_for_few_layers}, "moved_to_cpu"},

    {"parity.answers", {damaged_weights}, "beyond_noise"},
    {"parity.prompt", {two_bos}, "prompt_tokens"},
    {"parity.output", {never_greedy}, "not_greedy"},

    {"speed.prefill", {slow_prefill}, "slower"},
    {"speed.decode", {slow_decode}, "slower"},
    {"speed.ttft", {slow_prefill}, "slower"},
    {"speed.throughput", {one_at_a_time}, "slower"},
    {"speed.depth", {slow_at_depth}, "slower"},
    {"speed.context", {slow_on_long_prompts}, "slower"},
    {"speed.turn", {no_cache}, "slower"},
    {"speed.late", {stalls_late_in_a_reply}, "slower"},
    {"speed.streams", {slow_in_a_batch}, "slower"},
    {"speed.stall", {stalled_by_prompts}, "slower"},
    {"speed.load", {slow_to_load}, "slower"},
    {"memory.loaded", {larger_buffers}, "more_memory"},
    {"memory.peak", {larger_buffers}, "more_memory"},
    {"memory.growth", {memory_for_each_token}, "more_memory"},

    {"cache.walks", {broken_cache_hit}, "disagrees"},
    {"tokens.text", {tilde_as_space}, "changed"},
    {"tokens.text", {detokenizer_tidies_spaces}, "changed"},
    {"tokens.bos", {two_bos}, "wrong_bos"},
    {"tokens.special", {special_tokens_as_text}, "split"},
    {"tokens.prompt", {trims_prompts}, "trimmed"},
    {"tokens.prompt", {decomposes_chats}, "changed"},
    {"tokens.prompt", {first_text_part_only}, "dropped"},
    {"tokens.ids", {tokenizes_in_blocks}, "other_ids"},
    {"tokens.added", {added_token_unknown}, "unregistered"},

    {"api.format", {unasked_usage_chunk}, "malformed"},
    {"api.format", {fresh_id_for_each_chunk}, "malformed"},
    {"api.status", {bad_requests_as_500}, "wrong_status"},
    {"api.usage", {one_token_too_many}, "wrong_limit"},
    {"api.timings", {inflated_timings}, "timings_disagree"},
    {"api.logprobs", {empty_top_lists}, "unusable"},
    {"api.logprobs", {short_top_lists}, "short_list"},
    {"api.logprobs", {streamed_logprobs_lag}, "two_values"},
    {"api.logprobs", {wrong_when_streamed}, "disagrees"},
    {"api.stream", {stream_loses_spaces}, "other_text"},
    {"api.utf8", {decodes_tokens_alone}, "garbled"},
    {"api.utf8", {invalid_utf8_is_an_error}, "error"},
    {"api.stop", {ignores_stop}, "stop_ignored"},
    {"api.stop", {first_stop_only}, "stop_ignored"},
    {"api.stop", {stop_must_be_a_list}, "stop_ignored"},
    {"api.stop", {stops_match_by_their_start}, "text_lost"},
    {"api.flush", {held_text_is_lost}, "text_lost"},
    {"api.routes", {other_prompt_on_one_route}, "other_text"},
    {"api.routes", {wrong_without_logprobs}, "other_text"},
    {"api.parity", {top_p_inverted}, "differs"},
    {"api.parity", {negative_bias_ignored}, "differs"},
    {"api.parity", {keeps_nine_messages}, "differs"},
    {"api.parity", {any_response_format}, "differs"},
    {"api.invariants", {malformed_on_a_cache_hit}, "malformed"},
    {"api.invariants", {one_token_too_many_in_a_batch}, "wrong_limit"},

    {"options.effect", {ignores_options}, "ignored"},
    {"options.effect", {frequency_penalty_negated}, "reversed"},
    {"options.neutral", {zero_bias_forces}, "changed"},
    {"options.seed", {ignores_seed}, "not_repeated"},
    {"options.seed", {seed_zero_is_random}, "not_repeated"},
    {"options.draws", {temperature_scaled}, "colder"},
    {"options.draws", {temperature_doubled}, "hotter"},
    {"options.isolation", {bias_outlives_its_request}, "other_text"},
    {"options.launch", {own_temperature}, "not_honoured"},
    {"options.launch", {half_the_context}, "not_honoured"},

    {"structured.schema", {ignores_schema}, "schema_broken"},
    {"structured.schema", {ignores_bounds}, "schema_broken"},
    {"structured.schema", {refuses_schemas}, "refused"},
    {"structured.grammar", {ignores_grammar}, "grammar_broken"},
    {"structured.invalid", {ignores_schema}, "accepted"},
    {"structured.invalid", {ignores_grammar}, "accepted"},

    {"tools.parse", {call_ends_at_braces_in_a_string}, "call_lost"},
    {"tools.parse", {ignores_tool_choice, call_needs_name_first}, "call_lost"},
    {"tools.choice", {first_tool_always}, "choice_ignored"},
    {"reasoning.channel", {no_reasoning_parser}, "wrong_channel"},
    {"reasoning.format", {ignores_schema}, "wrong_channel"},
    {"reasoning.format", {schema_applies_to_reasoning}, "wrong_channel"},

    {"cache.replay", {broken_cache_hit}, "disagrees"},
    {"cache.extension", {broken_cache_hit}, "disagrees"},
    {"cache.continuation", {broken_cache_hit}, "disagrees"},
    {"cache.edit", {broken_cache_hit}, "disagrees"},
    {"cache.edit", {cache_keyed_on_start_and_length}, "disagrees"},
    {"cache.edit", {cache_keeps_diverging_token}, "disagrees"},
    {"cache.edit", {shortened_prompt_fails}, "error"},
    {"cache.return", {broken_cache_hit}, "disagrees"},
    {"cache.turn", {broken_cache_hit}, "disagrees"},
    {"cache.prompts", {broken_cache_hit}, "disagrees"},

    {"batch.agreement", {one_at_a_time}, "one_at_a_time"},
    {"batch.agreement", {broken_batch}, "disagrees"},
    {"batch.agreement", {crossed_markers}, "marker_crossed"},
    {"batch.agreement", {misread_beside_long_prompt}, "disagrees"},
    {"batch.agreement", {shared_prefix_shares_too_much}, "disagrees"},
    {"batch.agreement", {piece_sent_to_wrong_stream}, "other_draws"},
    {"batch.agreement", {shared_generator}, "other_draws"},
    {"batch.agreement", {queued_requests_lose_sampling}, "other_text"},

    {"boundary.length", {wrong_at_64}, "disagrees"},
    {"boundary.context", {crashes_near_the_context}, "crashed"},
    {"boundary.overflow", {cuts_long_prompts}, "silently_cut"},
    {"boundary.overflow", {bad_requests_as_500}, "wrong_status"},
    {"boundary.sweep", {wrong_at_37}, "disagrees"},
    {"boundary.sweep", {wrong_after_200}, "disagrees"},
    {"boundary.sweep", {logprobs_drift_late}, "disagrees"},
    {"boundary.sweep", {garbled_at_75}, "disagrees"},
    {"boundary.sweep", {tail_tile_misread}, "disagrees"},
    {"boundary.sweep", {stream_loops_late}, "other_text"},
    {"boundary.sweep", {cut_at_128}, "cut_short"},
    {"boundary.sweep", {long_chats_garbled}, "misspelt"},
    {"boundary.sweep", {stalls_late_in_a_reply}, "slows"},
    {"boundary.sweep", {drafted_tokens_score_zero}, "two_values"},
    {"boundary.reach", {distant_context_masked}, "differs"},

    {"speculation.agreement", {unverified_drafts}, "disagrees"},
    {"speculation.acceptance", {poor_drafts}, "fewer_accepted"},
    {"embeddings.batch", {reversed_embeddings}, "disagrees"},
    {"embeddings.long", {crashes_on_long_input}, "crashed"},
    {"embeddings.distinct", {upper_case_unknown}, "collapsed"},
    {"embeddings.parity", {loses_the_last_word}, "beyond_noise"},
    {"cancel.disconnect", {ignores_hang_ups}, "slot_held"},
    {"soak.memory", {leaks_memory}, "leak"},
    {"soak.drift", {wears_out}, "disagrees"},

    {"request.reply", {two_bos}, "prompt_tokens"},
    {"log.lines", {falls_back_to_the_cpu}, "missing"},
    {"command.run", {commands_fail}, "exit_status"},
    {"plan.precondition", {commands_fail}, "unmet", Status::error},
    {"plan.setup", {commands_fail}, "failed", Status::error},
    {"plan.fact", {commands_fail}, "failed", Status::error},
    {"plan.cleanup", {commands_fail}, "failed", Status::error},
};

/// These need the reference, images, a profile or a tuning. Each has the end-to-end test in which it fails,
/// blocks or turns a setting down.
const std::map<std::string, std::string> k_end_to_end{
    {"api.requests", "test_each_generated_check_finds_a_fault"},
    {"api.events", "test_each_generated_check_finds_a_fault"},
    {"api.text", "test_each_generated_check_finds_a_fault"},
    {"api.history", "test_each_generated_check_finds_a_fault"},
    {"api.latency", "test_each_generated_check_finds_a_fault"},
    {"template.content", "test_each_generated_check_finds_a_fault"},
    {"template.routes", "test_each_generated_check_finds_a_fault"},
    {"template.changes", "test_each_generated_check_finds_a_fault"},
    {"tools.calls", "test_each_generated_check_finds_a_fault"},
    {"reasoning.turns", "test_each_generated_check_finds_a_fault"},
    {"structured.values", "test_each_generated_check_finds_a_fault"},
    {"options.sampling", "test_each_generated_check_finds_a_fault"},
    {"cache.states", "test_each_generated_check_finds_a_fault"},
    {"traffic.prompts", "test_a_lost_part_is_named_and_its_issue_has_no_private_word"},
    {"traffic.replies", "test_a_request_that_the_new_arm_refuses_fails"},
    {"traffic.cache", "test_lost_reuse_is_named"},
    {"traffic.answers", "test_a_failure_that_needs_the_private_words_keeps_them_out_of_what_is_shared"},
    {"identity.profile", "test_another_build_is_gated_with_the_command_that_measures_it"},
    {"identity.pin", "test_a_swapped_library_is_named_and_pins_decide_between_two_matches"},
    {"identity.model", "test_another_model_under_the_same_name"},
    {"identity.settings", "test_a_running_ollama_with_another_cache_and_context_is_named"},
    {"identity.payload", "test_a_payload_that_is_not_pinned_blocks"},
    {"tokens.count", "test_a_changed_template"},
    {"parity.canary", "test_another_model_under_the_same_name"},
    {"reference.distance", "test_a_four_bit_cache_fails_and_no_mistake_is_blamed"},
    {"reference.mistakes", "test_a_mistake_is_named"},
    {"reference.nearer", "test_compare_says_which_arm_is_right"},
    {"tokens.image", "test_the_ladder_names_a_changed_image_size_limit"},
    {"vision.sees", "test_a_check_passes_the_healthy_engine_and_fails_the_faulty"},
    {"vision.overflow", "test_a_check_passes_the_healthy_engine_and_fails_the_faulty"},
    {"vision.format", "test_a_check_passes_the_healthy_engine_and_fails_the_faulty"},
    {"vision.parity", "test_parity_with_images_sees_a_damaged_projector"},
    {"vision.score", "test_a_score_is_held_to_the_profile"},
    {"speed.tune", "test_a_knob_that_does_nothing_yields_no_rule"},
    {"speed.guard", "test_tune_refuses_what_is_idle_damaging_or_worse_under_load"},
};

/// These give the measurements on which `speed.tune` decides, and have no failure of their own.
const std::set<std::string> k_only_measured{"speed.knob", "speed.curve", "speed.gain"};

Plan plan_of(Item item) {
  return {.arms = {{.name = "new"}, {.name = "base"}}, .items = {std::move(item)}};
}

/// Returns the least plan that asks the question. It is a comparison if `compares`, or if it must be.
Plan plan_for(const std::string& id, bool compares = false) {
  const std::map<std::string, Role> roles{{"command.run", Role::test},
                                          {"plan.precondition", Role::precondition},
                                          {"plan.setup", Role::setup},
                                          {"plan.fact", Role::fact},
                                          {"plan.cleanup", Role::cleanup}};
  if (roles.contains(id)) {
    return plan_of(
        {.command = CommandStep{.role = roles.at(id), .command = {.command = {"make"}}, .exit = 0}});
  }
  Plan plan = plan_of({.arm = "new", .only = {id}});
  Item& item = plan.items[0];
  if (id == "identity.exclusive") {
    plan.arms[0].url = "http://fake.invalid";
  } else if (id == "speed.throughput") {
    item.base = "base";
    item.bench = Bench{.prompts = {32}, .concurrencies = {4}, .tokens = 16};
  } else if (id == "api.invariants") {
    // These two reach the cache and fill a batch, but judge neither a reply's format nor its limit.
    item.only = {id, "cache.extension", "cancel.disconnect"};
  } else if (id == "cache.prompts") {
    item.prompts = {{"The keeper wrote the same report on Monday"},
                    {"The keeper wrote the same report on Friday"}};
  } else if (id == "soak.drift") {
    item.only = {"soak"};
  } else if (id == "request.reply") {
    item.prompts = {{"box and bell"}};
    item.request = RequestStep{.prompt_tokens = {4}};
  } else if (id == "log.lines") {
    item.log = Expectations{.contains = {"GPU"}};
  }
  if (compares || !has(checks::questions_of(item), id)) {
    item.base = "base";
  }
  return plan;
}

std::string listing(const Rows& rows) {
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("\n{} {} [{}] {} {}: {}", name_of(row.status), row.id, row.case_name,
                        name_of(row.change), row.reason, row.summary);
  }
  return text;
}

void expect_sound(Rows rows) {
  std::erase_if(rows, [](const Row& row) {
    return !row.blocking && (row.status == Status::pass || row.status == Status::skip);
  });
  EXPECT_TRUE(rows.empty()) << listing(rows);
}

std::set<std::string> detecting_ids() {
  std::set<std::string> ids;
  std::ranges::for_each(k_detections, [&](const Detection& line) { ids.insert(line.id); });
  return ids;
}

class EachCheck : public testing::TestWithParam<std::string> {};

TEST_P(EachCheck, PassesTheSoundEngine) {
  const Rows rows = run(plan_for(GetParam()), {});
  const auto passes = [&](const Row& row) { return row.id == GetParam() && row.status == Status::pass; };
  EXPECT_TRUE(std::ranges::any_of(rows, passes)) << listing(rows);
  expect_sound(rows);
}

TEST_P(EachCheck, FailsTheFaultyEngine) {
  for (const Detection& line : k_detections) {
    if (line.id == GetParam()) {
      const testing::ScopedTrace trace(line.where.file_name(), static_cast<int>(line.where.line()),
                                       line.reason);
      const Rows rows = run(plan_for(line.id), line.faults);
      const auto detects = [&](const Row& row) {
        return row.id == line.id && row.status == line.status && row.reason == line.reason && row.blocking;
      };
      EXPECT_TRUE(std::ranges::any_of(rows, detects)) << listing(rows);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Fake, EachCheck, testing::ValuesIn(detecting_ids()),
                         [](const auto& test) { return replace_all(test.param, ".", "_"); });

TEST(Checks, EachOneIsShownToFailHereOrEndToEnd) {
  std::set<std::string> listed = detecting_ids();
  listed.insert(k_only_measured.begin(), k_only_measured.end());
  std::string tests;
  for (const auto& entry : fs::directory_iterator(ASSAY_SOURCE_DIR "/tests/e2e")) {
    tests += entry.path().extension() == ".py" ? read_file_or_empty(entry.path()) : "";
  }
  for (const auto& [id, test] : k_end_to_end) {
    EXPECT_TRUE(listed.insert(id).second) << id << " is listed twice";
    EXPECT_TRUE(contains(tests, "def " + test + "(")) << test << " does not exist";
  }
  for (const std::string& name : checks::check_names()) {
    EXPECT_TRUE(!contains(name, ".") || listed.erase(name) == 1) << name << " is never shown to fail";
  }
  EXPECT_EQ(listed, std::set<std::string>()) << "these are no checks";
}

TEST(Checks, AWholeComparisonPassesAnEngineThatOnlyRoundsOtherwise) {
  expect_sound(run(plan_of({.arm = "new", .base = "base"}), {other_rounding}));
}

TEST(Checks, AWholeComparisonOfALargeModelGoesDeepInFewLaunches) {
  Faults large;
  large.size = {.load_time = Seconds(60),
                .prefill_per_token = Seconds(1.0 / 300),
                .decode_per_token = Seconds(1.0 / 20),
                .context = 32768,
                .fits_twice = false};
  // The generated checks run on a mirror, which the fake engine lacks.
  Plan plan = plan_of({.arm = "new", .base = "base", .skip = {checks::k_generated_selector}});
  checks::validate_selection(plan.items[0], plan);
  const Simulation slow = simulate(plan, large, large);
  const auto row_of = [&](const std::string& id) { return *std::ranges::find(slow.rows, id, &Row::id); };
  EXPECT_TRUE(std::ranges::none_of(slow.rows, &Row::blocking)) << listing(slow.rows);
  EXPECT_LE(row_of("speed.decode").data["loss_ruled_out"].number().value_or(1), 0.15);
  EXPECT_GE(row_of("speed.depth").data["tokens"].count(), 16000);

  // Filling the whole context is the one case that it is too slow for.
  for (const Row& fast : run(plan, {})) {
    const auto is_answered = [&](const Row& row) { return row.id == fast.id && row.status != Status::skip; };
    EXPECT_TRUE(fast.status == Status::skip || fast.id == "boundary.context" ||
                std::ranges::any_of(slow.rows, is_answered))
        << fast.id;
  }

  // The target is 20 minutes. These bounds hold what has been reached.
  fmt::print("{} launches and {:.1f} minutes\n", slow.launches, slow.time.count() / 60);
  EXPECT_LE(slow.launches, 11);
  EXPECT_LE(slow.time.count() / 60, 29);
}

TEST(Checks, OnlyAMuchSlowerBaselineShortensTheSearch) {
  const auto slower = [](double factor) {
    Faults faults;
    faults.size.prefill_per_token *= factor;
    faults.size.decode_per_token *= factor;
    return faults;
  };
  const auto episodes_beside = [&](double base_factor) {
    const Rows rows = run(plan_for("api.requests", true), slower(100), slower(100 * base_factor));
    return std::ranges::find(rows, "api.requests", &Row::id)->data["episodes"].count();
  };
  constexpr int unlimited = 24;
  const auto beside_an_equal = episodes_beside(1);
  ASSERT_LT(beside_an_equal, unlimited);
  EXPECT_EQ(episodes_beside(1.9), beside_an_equal);
  EXPECT_LT(episodes_beside(20), beside_an_equal);
}

TEST(Checks, AnArmThatAnswersNoGenerationFailsAWholeComparison) {
  Faults faults;
  faults.generated = GeneratedFault{.effect = GeneratedFault::Effect::error};
  const Rows rows = run(plan_of({.arm = "new", .base = "base"}), faults);
  EXPECT_TRUE(std::ranges::any_of(rows, checks::fails_the_run)) << listing(rows);
}

TEST(Checks, ACountOfLayersThatLeavesTheModelOnTheGpuIsNoMove) {
  expect_sound(run(plan_for("identity.placement"), {asks_for_99_layers}));
}

TEST(Checks, ACacheIsNotProvenByAColdReplyThatUsedIt) {
  const Rows rows = run(plan_for("cache.extension"), {always_uses_its_cache});
  EXPECT_GT(std::ranges::count(rows, "not_cold", &Row::reason), 0) << listing(rows);
}

TEST(Checks, MappedFilesAreNoGrowthAndTheMemoryMarginIsKept) {
  Plan plan = plan_of({.arm = "new", .base = "base", .only = {"memory"}});
  expect_sound(run(plan, {more_mapped_files}));
  plan.items[0].memory_margin = 0.7;
  expect_sound(run(plan, {larger_buffers}));
}

TEST(Checks, OnlyTheInvariantsSeeAFaultWhereNoCaseLooksForIt) {
  for (const Fault fault : {malformed_on_a_cache_hit, one_token_too_many_in_a_batch}) {
    Rows rows = run(plan_for("api.invariants"), {fault});
    EXPECT_EQ(std::erase_if(rows, checks::fails_the_run), 1) << listing(rows);
    expect_sound(rows);
  }
}

TEST(Checks, EachIgnoredOptionIsNamed) {
  std::set<std::string> named;
  for (const Row& row : run(plan_for("options.effect"), {ignores_options})) {
    if (row.status == Status::fail) {
      named.insert(split(row.case_name, ',').at(0));
    }
  }
  EXPECT_EQ(named, (std::set<std::string>{"top_k", "top_p", "min_p", "repeat_penalty", "presence_penalty",
                                          "frequency_penalty", "logit_bias"}));
}

TEST(Changes, AFailureIsHeldAgainstWhatTheBaselineDid) {
  enum class Effect { none, no_verdict, fails };
  struct Line {
    std::string id;
    Faults base;
    Faults candidate;
    Change change;
    std::string reason;
    Effect effect; ///< This is what all the rows together do to the run.
    std::source_location where = std::source_location::current();
  };
  using enum Change;
  const std::vector<Line> table{
      {"api.stop", {}, {ignores_stop}, regression, "stop_ignored", Effect::fails},
      {"api.stop", {ignores_stop}, {ignores_stop}, preexisting, "stop_ignored", Effect::none},
      {"api.stop", {ignores_stop}, {}, fixed, "", Effect::none},
      {"api.stop", {dies_on_first_request}, {ignores_stop}, unknown, "stop_ignored", Effect::no_verdict},

      // An old failure hides no new one, in another case or in the same one.
      {"structured.invalid",
       {ignores_grammar},
       {ignores_grammar, ignores_schema},
       regression,
       "accepted",
       Effect::fails},
      {"api.format",
       {unasked_usage_chunk},
       {unasked_usage_chunk, fresh_id_for_each_chunk},
       regression,
       "malformed",
       Effect::fails},

      {"structured.schema", {}, {refuses_schemas}, regression, "now_refused", Effect::fails},
      {"structured.schema", {refuses_schemas}, {refuses_schemas}, preexisting, "refused", Effect::none},
      {"structured.schema", {refuses_schemas}, {ignores_bounds}, unknown, "schema_broken", Effect::none},

      {"cache.extension", {}, {no_cache}, regression, "lost_reuse", Effect::fails},
      {"cache.extension", {no_cache}, {}, none, "more_reuse", Effect::none},
      {"cache.extension", {no_cache}, {broken_cache_hit}, regression, "disagrees", Effect::fails},

      {"api.invariants", {}, {malformed_on_a_cache_hit}, regression, "malformed", Effect::fails},
      {"api.invariants", {}, {one_token_too_many_in_a_batch}, regression, "wrong_limit", Effect::fails},
      {"api.invariants",
       {malformed_on_a_cache_hit},
       {malformed_on_a_cache_hit},
       preexisting,
       "malformed",
       Effect::none},
      {"api.invariants",
       {one_token_too_many_in_a_batch},
       {one_token_too_many_in_a_batch},
       preexisting,
       "wrong_limit",
       Effect::none},

      {"identity.start", {}, {dies_on_first_request}, regression, "not_working", Effect::fails},
      {"identity.start", {dies_on_first_request}, {}, fixed, "", Effect::none},
      {"embeddings.long", {}, {crashes_on_long_input}, regression, "crashed", Effect::fails},
      {"api.parity", {negative_bias_ignored}, {}, none, "", Effect::none},
      {"parity.answers", {}, {other_rounding}, none, "within_noise", Effect::none},
      {"speed.decode", {slow_decode}, {}, fixed, "faster", Effect::none},
  };
  for (const Line& line : table) {
    const testing::ScopedTrace trace(line.where.file_name(), static_cast<int>(line.where.line()), line.id);
    const Rows rows = run(plan_for(line.id, true), line.candidate, line.base);
    const auto is_expected = [&](const Row& row) {
      return row.id == line.id && row.change == line.change && row.reason == line.reason;
    };
    EXPECT_TRUE(std::ranges::any_of(rows, is_expected)) << listing(rows);
    EXPECT_EQ(std::ranges::any_of(rows, checks::fails_the_run), line.effect == Effect::fails)
        << listing(rows);
    EXPECT_EQ(std::ranges::any_of(rows, &Row::blocking), line.effect != Effect::none) << listing(rows);
  }
}

/// Returns `faults` and a hang on each request with stop strings whose number, from 1, `strikes` accepts.
Faults hanging(const std::function<bool(int)>& strikes, Faults faults = {}) {
  const auto holds = [strikes, count = std::make_shared<int>()](const Circumstances& now) {
    return now.request.options.has("stop") && strikes(++*count);
  };
  faults.generated = GeneratedFault{.conditions = {holds}, .effect = GeneratedFault::Effect::hang};
  return faults;
}

Faults hanging_once(Faults faults = {}) {
  return hanging([](int number) { return number == 1; }, std::move(faults));
}

Faults hanging_every(int period, int first) {
  return hanging([=](int number) { return number % period == first % period; });
}

TEST(Hangs, OneThatNeverRecursIsShownAndDoesNotBlock) {
  const Rows rows = run(plan_for("api.stop", true), hanging_once());
  const auto is_shown = [](const Row& row) {
    return row.status == Status::unresolved && contains(row.summary, "hung");
  };
  EXPECT_EQ(std::ranges::count_if(rows, is_shown), 1) << listing(rows);
  EXPECT_TRUE(std::ranges::none_of(rows, &Row::blocking)) << listing(rows);
}

TEST(Hangs, OneThatBothArmsHaveIsNoRegression) {
  for (const int period : {3, 10, 25, 60}) {
    // The baseline meets it as late as it can.
    const Rows rows = run(plan_for("api.stop", true), hanging_every(period, 1), hanging_every(period, 0));
    EXPECT_TRUE(std::ranges::none_of(rows, &Row::blocking)) << period << listing(rows);
  }
}

TEST(Hangs, OneThatOnlyTheNewArmHasFailsTheRun) {
  for (const int period : {1, 3, 10, 25}) {
    const Rows rows = run(plan_for("api.stop", true), hanging_every(period, 1));
    EXPECT_TRUE(std::ranges::any_of(rows, checks::fails_the_run)) << period << listing(rows);
  }
}

TEST(Hangs, OneOnEitherArmHidesNoOtherFailureOfItsCase) {
  const auto regressions = [](const Faults& candidate, const Faults& base) {
    return std::ranges::count_if(run(plan_for("api.stop", true), candidate, base), [](const Row& row) {
      return checks::fails_the_run(row) && row.reason == "stop_ignored";
    });
  };
  const auto without_hangs = regressions({ignores_stop}, {});
  ASSERT_GT(without_hangs, 0);
  EXPECT_EQ(regressions(hanging_once({ignores_stop}), {}), without_hangs);
  EXPECT_EQ(regressions({ignores_stop}, hanging_once()), without_hangs);
}

} // namespace

} // namespace assay::fake
