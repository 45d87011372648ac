#include "base/utf8.hpp"
#include "checks/common/endpoint.hpp"

namespace assay::checks {

namespace {

/// Returns the end of one piece with the start of the next, where that first occurs past the reply's opening.
std::string stop_across_tokens(const Reply& reply, std::size_t least_piece = 3) {
  std::size_t edge = 0;
  for (std::size_t i = 0; i + 2 < reply.pieces.size(); ++i) {
    const std::string& piece = reply.pieces[i].text;
    edge += piece.size();
    if (i > 0 && piece.size() >= least_piece && edge > 2) {
      const std::string stop = reply.text.substr(edge - 2, 4);
      if (printable(stop) == stop && !find_invalid_utf8(stop) && reply.text.find(stop) == edge - 2) {
        return stop;
      }
    }
  }
  return least_piece > 1 ? stop_across_tokens(reply, 1) : "";
}

enum class StopForm { list, last_of_four, string };

Task<Finding> stops(Trial& trial, Endpoint endpoint, StopForm form) {
  const bool among_others = form == StopForm::last_of_four;
  Request request = endpoint.story(trial.random, 10);
  const Reply free = co_await trial.answer(streamed(request));
  const std::string stop = free.reasoning.empty() ? stop_across_tokens(free) : "";
  if (stop.empty()) {
    co_return skipped("nothing_compared", "the reply had no place for a stop string");
  }
  const std::string_view expected = trim(std::string_view(free.text).substr(0, free.text.find(stop)));
  const Json list = among_others ? Json::array({"#@1", "#@2", "#@3", stop}) : Json::array({stop});
  request.options.set("stop", form == StopForm::string ? Json(stop) : list);
  for (const Request& variant : {request, streamed(request)}) {
    trial.forget();
    const Reply reply = co_await trial.answer(variant);
    if (trim(reply.text) != expected || reply.finish != "stop") {
      co_return in_mode(
          failed("stop_ignored",
                 fmt::format("{} and \"stop\" for the stop string {}", in_quotes(expected), in_quotes(stop)),
                 fmt::format("{} and {}", in_quotes(reply.text), in_quotes(reply.finish)),
                 among_others ? "Not every stop string of a list is matched."
                              : "Stop strings are matched only within a token, or a partial match is sent "
                                "before it completes.",
                 trim(free.text).starts_with(trim(reply.text)) ? Confirmation::majority
                                                               : Confirmation::unanimous),
          variant.stream);
    }
  }
  co_return passed("a stop string across two tokens ends the reply, streamed and not");
}

/// Returns stop strings that the reply does not hold, though it comes close.
using NearStops = std::vector<std::string> (*)(const Request&, const Reply&);

std::vector<std::string> false_starts(const Request& request, const Reply& reply) {
  const std::string begun = stop_across_tokens(reply);
  std::vector<std::string> near{begun + "#@", upper(begun), request.input.text()};
  std::erase_if(near, [&](const std::string& stop) {
    for (std::size_t length = 1; length < stop.size(); ++length) {
      if (reply.text.ends_with(stop.substr(0, length))) {
        return true;
      }
    }
    return contains(reply.text, stop);
  });
  return near;
}

std::vector<std::string> begun_at_the_end(const Request& /*request*/, const Reply& reply) {
  return {reply.pieces.back().text + "#@"};
}

Task<Finding> goes_on(Trial& trial, Endpoint endpoint, NearStops near) {
  Request request = endpoint.story(trial.random, 10);
  const Reply free = co_await trial.answer_uncached(streamed(request));
  if (free.pieces.empty() || !free.reasoning.empty() || !is_ascii(free.text)) {
    co_return skipped("not_applicable", "the reply had no place for a stop string");
  }
  const Json strings = near(request, free);
  request.options.set("stop", strings);
  for (const Request& variant : {request, streamed(request)}) {
    trial.forget();
    if (const Reply reply = co_await trial.answer_uncached(variant); trim(reply.text) != trim(free.text)) {
      co_return in_mode(
          failed("text_lost",
                 fmt::format("{}, which has none of the stop strings {}", in_quotes(free.text),
                             printable(strings.dump())),
                 in_quotes(reply.text),
                 "A stop string matches too freely, or what is held back for one is never sent.",
                 trim(free.text).starts_with(trim(reply.text)) ? Confirmation::majority
                                                               : Confirmation::unanimous),
          variant.stream);
    }
  }
  co_return passed("a stop string that does not complete costs no text, streamed and not");
}

} // namespace

Cases stop_cases(const Arm& arm, const Context& context) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    cases.push_back({endpoint.name(), with(stops, endpoint, StopForm::list)});
    if (context.depth() != Depth::quick) {
      cases.push_back({.name = "last of four, " + endpoint.name(),
                       .run = with(stops, endpoint, StopForm::last_of_four),
                       .is_costly = true});
    }
  }
  for (const Endpoint endpoint :
       context.depth() == Depth::quick ? std::vector<Endpoint>() : outer_endpoints_of(arm)) {
    const auto add = [&](const std::string& name, std::function<Task<Finding>(Trial&)> run) {
      cases.push_back({.name = name + ", " + endpoint.name(), .run = std::move(run), .is_costly = true});
    };
    add("false starts", with(goes_on, endpoint, false_starts));
    if (endpoint.route == Route::openai) {
      add("as a string", with(stops, endpoint, StopForm::string));
    }
  }
  return cases;
}

Cases flush_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  for (const Endpoint endpoint : outer_endpoints_of(arm)) {
    cases.push_back(
        {.name = endpoint.name(), .run = with(goes_on, endpoint, begun_at_the_end), .is_costly = true});
  }
  return cases;
}

} // namespace assay::checks
