#pragma once

#include "protocol/reply.hpp"
#include "protocol/request.hpp"
#include "system/http.hpp"

namespace assay {

/// An arm's name plus this suffix names a second, separate launch of the same arm.
constexpr std::string_view k_null_suffix = ".null";

/// An arm's name plus this suffix names its twin: the same command, with a mirror like its model.
constexpr std::string_view k_twin_suffix = ".mirror";

/// A wave is a set of requests that go to one arm at once.
struct Wave {
  std::string arm;
  std::vector<Request> requests;
};
ASSAY_RECORD(Wave, arm, requests)

/// A probe is a list of waves that are sent in order, with nothing between them, and stored all or not at
/// all. Whatever depends on an engine's state, such as a cache hit, therefore belongs in one probe.
struct Probe {
  std::vector<Wave> waves;

  /// A timed probe launches each of its arms afresh, and keeps those that wait from using the processor. If
  /// the arms do not fit in memory together, each takes all its waves in turn.
  bool timed = false;

  /// True if a server in production should not get this traffic without consent.
  bool disruptive = false;

  /// True if the probe is sent once per run, however many checks ask for it.
  bool shared = false;

  /// True if the probe is sent even when the budget is spent.
  std::optional<bool> despite_budget;

  /// Returns a probe with one wave for each request.
  static Probe in_turn(const std::string& arm, const std::vector<Request>& requests);

  /// Returns the names of its arms, in order of first use.
  std::vector<std::string> arms() const;
};
ASSAY_RECORD(Probe, waves, timed, disruptive, shared, despite_budget)

struct Observation {
  std::vector<Reply> replies;    ///< One for each request, in the probe's order.
  bool together = true;          ///< Whether the arms were loaded at once.
  std::optional<bool> disturbed; ///< Whether other work took much of the machine, if it was timed.
  Seconds launching{};           ///< The part of `took` that went on starting engines.
  Seconds took{};
  std::optional<Seconds> time_left; ///< Of the budget, afterwards.
  std::string log;                  ///< The end of the log of an engine that died.
};
ASSAY_RECORD(Observation, replies, together, disturbed, launching, took, time_left, log)

/// An exchange holds the raw bytes from which one Reply was decoded.
struct Exchange {
  std::string arm;
  std::string path;
  std::string request;
  http::Response response;
};

/// This is thrown for a probe that was not carried out.
struct Unanswered {
  enum class Why {
    budget,
    consent,     ///< It is disruptive, and the arm is attached.
    not_started, ///< The arm never came up.
    not_working, ///< It came up, but crashed, hung or erred on its first request.

    not_recorded,  ///< The arm is a recording, which lacks it.
    overdue,       ///< The budget ended while a reply was late, so the engine may have hung.
    needs_weights, ///< The arm runs the mirror, and the check is about a real model.
  };

  Why why = Why::budget;
  std::string arm;
  std::string message;
  std::string log;
};

ASSAY_NAMES(Unanswered::Why, "budget", "consent", "not_started", "not_working", "not_recorded", "overdue",
            "needs_weights")
ASSAY_RECORD(Unanswered, why, arm, message, log)

} // namespace assay
