// Checks that a model receives its images at all, and that the engine survives them.

#include "base/pattern.hpp"
#include "checks/common/cases.hpp"
#include "checks/common/chart_data.hpp"
#include "checks/common/expectations.hpp"
#include "checks/parity/parity.hpp"
#include "checks/vision/scoring.hpp"
#include "generate/prose.hpp"
#include "generate/schemas.hpp"

namespace assay::checks {

namespace {

constexpr const char* k_parity = "vision.parity";
constexpr const char* k_colour_question = "What color is this image?";
constexpr std::size_t k_primary_colours = 3;

Request image_request(const image::Picture& picture, const std::string& text, int max_tokens) {
  Request request{
      .input = chat_prompt(text), .max_tokens = max_tokens, .options = Json::object({{"think", false}})};
  request.input.images = {picture};
  return request;
}

bool names_colour(std::string_view text, const Colour& colour) {
  return Pattern(fmt::format(R"((?i)\b{})", colour.name)).is_in(text);
}

/// Shows two solid colours, so that a guess cannot pass. A description need not name the colour, but must not
/// be a refusal.
Task<Finding> sees(Trial& trial, const char* question) {
  const std::size_t first = trial.random.below(k_primary_colours);
  const std::string text =
      trial.size > 0 ? prose(trial.random, trial.size) + " Leave that story aside. " + question : question;
  int named = 0;
  for (const std::size_t index : {first, (first + 1) % k_primary_colours}) {
    const Colour& colour = k_colours.at(index);
    trial.forget();
    const Reply reply = co_await trial.answer(image_request(solid_picture(colour), text, 32));
    trial.context.offer_chart([&] {
      return chart_data(fmt::format("{}: {}", trial.arm.name, question), {solid_picture(colour)}, reply.text);
    });
    const bool right = names_colour(reply.text, colour);
    const bool cut_short = reply.finish == "length" && trim(reply.text).empty();
    if (is_refusal(reply.text) || (!right && !cut_short && question == std::string_view(k_colour_question))) {
      co_return failed(is_refusal(reply.text) ? "refusal" : "blind",
                       fmt::format("an answer about a {} image", colour.name), in_quotes(reply.text),
                       "The image is dropped or damaged, or its tokens are in the wrong place.",
                       Confirmation::majority);
    }
    named += right ? 1 : 0;
  }
  co_return named == 2 ? passed("it names the colours of two images")
                       : skipped("not_observable", "it does not refuse, but names no colour");
}

bool is_one_character(std::string_view text) {
  static const Pattern repeated(Pattern::whole(R"((?s)(\X)\1{5,})"));
  return repeated.is_in(trim(text));
}

Task<Finding> overflow(Trial& trial) {
  const std::vector<Request> requests{image_request(checkerboard_picture(), "Describe this image.", 48),
                                      {.input = chat_prompt("Name a fruit."), .max_tokens = 8}};
  const std::vector<Reply> replies = co_await trial.answers(requests);
  const char* cause =
      "The vision tower's activations overflow 16 bits, and the infinities stay in the cache.";
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (is_one_character(replies[i].output()) || replies[i].finish.empty()) {
      co_return failed(
          "overflow", i == 0 ? "a description of a checkerboard" : "a sound reply to text after it",
          in_quotes(replies[i].output()) + (replies[i].finish.empty() ? ", with no finish reason" : ""),
          cause);
    }
  }
  const PinProbe statistics{.log = PinProbe::Window::load,
                            .pattern = R"(^.*CLIP_NODE_STATS.*\bn_(?:inf|nan)\W+[1-9].*)"};
  const Request look{.action = Action::pin, .arguments = {.pin = statistics}};
  const Reply log = co_await trial.ask(look);
  if (log.inspection.reading && *log.inspection.reading) {
    co_return failed("overflow", "finite activations", in_quotes(log.inspection.reading->value.text(), 200),
                     cause);
  }
  co_return passed("a checkerboard, and text after it, get sound replies");
}

Task<Finding> with_format(Trial& trial, bool think) {
  const Json facts = Json::object({{"type", "array"},
                                   {"items", Json::object({{"type", "string"}, {"maxLength", 80}})},
                                   {"minItems", 3},
                                   {"maxItems", 3}});
  Request request =
      image_request(draw_chart(trial.random).picture,
                    R"(Give three facts about this image as JSON: {"facts": [...]}.)", think ? 4000 : 400);
  request.options.set("think", think);
  request.constraints.schema = object_schema(Json::object({{"facts", facts}}));
  const Reply reply = co_await trial.answer(request);
  const std::vector<Json> given = Json::parse(reply.text).value_or(Json())["facts"].items();
  if (given.size() == 3 && std::ranges::all_of(given, &Json::is_string)) {
    co_return think&& reply.reasoning.empty()
        ? skipped("not_observable", "it kept the format, but did not think")
        : passed("it keeps the format");
  }
  if (reply.finish == "length") {
    co_return Finding{.status = Status::unresolved,
                      .reason = "unfinished",
                      .summary = fmt::format("the answer was unfinished at {} tokens", request.max_tokens)};
  }
  co_return failed(trim(reply.text).empty() ? "empty" : "format", "three facts as JSON",
                   in_quotes(reply.text),
                   think ? "The format is applied to the thinking, or dropped after it."
                         : "The format is dropped when there is an image.");
}

} // namespace

Cases sight_cases(const Arm& /*arm*/, const Context& context) {
  Cases cases{{"colour", with(sees, k_colour_question)},
              {"description", with(sees, "What is in this image? Describe it briefly.")}};
  if (context.depth() != Depth::quick) {
    cases.push_back({"open question", with(sees, "What do you see?")});
    cases.push_back({"after long text", with(sees, k_colour_question), 300, 20});
  }
  return cases;
}

Cases contrast_cases(const Arm& /*arm*/, const Context& /*context*/) {
  return {{.run = overflow}};
}

Cases vision_format_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases{{"plain", with(with_format, false)}};
  if (arm.facts.reasons || arm.reasoned) {
    cases.push_back({"thinking", with(with_format, true)});
  }
  return cases;
}

Task<Rows> check_vision_parity(Context& context) {
  Arm candidate = co_await probe_capabilities(context, context.item().arm);
  Arm base = co_await probe_capabilities(context, context.item().base);
  stats::Random random = context.random("vision parity");
  std::vector<Prompt> prompts;
  for (const image::Picture& picture : {draw_scene(random).picture, draw_invoice(random).picture,
                                        draw_chart(random).picture, draw_fine_text(random).picture}) {
    prompts.push_back(image_request(picture, "Describe this image in detail.", 0).input);
  }
  Rows rows = co_await compare_answers(context, std::move(base), std::move(candidate), std::move(prompts));
  for (Row& row : rows) {
    row.case_name = row.id.substr(row.id.find('.') + 1);
    row.id = k_parity;
    row.notable = row.case_name == "answers";
    row.headline = row.status == Status::fail ? "with images, " + row.headline : "";
  }
  co_return rows;
}

} // namespace assay::checks
