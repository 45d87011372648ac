#pragma once

// What a step of a plan can ask, besides naming checks.

#include "config/arm.hpp"

namespace assay {

/// A number to find in some text. Every one that is found must lie within the bounds.
struct Capture {
  std::string name;
  std::string pattern;
  std::optional<double> min;
  std::optional<double> max;
};
ASSAY_RECORD(Capture, name, pattern, min, max)

/// What is expected of a reply, a command's output or a log.
struct Expectations {
  std::optional<std::string> equals; ///< But for white space at its ends.
  std::vector<std::string> contains;
  std::vector<std::string> lacks;
  std::vector<std::string> matches;
  std::vector<std::string> never_matches;
  std::vector<Capture> numbers;
  std::string record; ///< A pattern for the lines to quote in the report. There must be one.
};
ASSAY_RECORD(Expectations, equals, contains, lacks, matches, never_matches, numbers, record)

enum class Role { test, precondition, setup, fact, cleanup };
ASSAY_NAMES(Role, "test", "precondition", "setup", "fact", "cleanup")

struct CommandStep {
  Role role = Role::test;
  ArmSpec command;
  Seconds timeout{3600};
  std::optional<int> exit; ///< Absent where it must fail, or is not judged.
  bool fails = false;
  Expectations output;
};
ASSAY_RECORD(CommandStep, role, command, timeout, exit, fails, output)

struct RequestStep {
  Expectations reply;
  bool no_refusal = false;
  std::vector<int> prompt_tokens; ///< One for each prompt.
  Json options;
};
ASSAY_RECORD(RequestStep, reply, no_refusal, prompt_tokens, options)

/// How a step wants its prompts asked. What is absent is left to each check.
struct Asking {
  std::vector<int> prompt_lengths; ///< Of prompts to be generated, in tokens.
  std::optional<bool> chat;
  std::optional<int> max_tokens;
  std::optional<int> top_logprobs;
  int concurrency = 1;
  int repeat = 1;
};
ASSAY_RECORD(Asking, prompt_lengths, chat, max_tokens, top_logprobs, concurrency, repeat)

/// Speeds from another time, by metric, in tokens a second.
struct Recorded {
  std::string source;
  std::map<std::string, double> speeds;
};
ASSAY_RECORD(Recorded, source, speeds)

/// An item of a plan file, whose steps are the Items that bear its name.
struct Section {
  std::string name;
  std::vector<std::string> needs;
  std::string folder;   ///< Its own, in the run's.
  std::string left_out; ///< Why it is not run here; it then has no steps.
};
ASSAY_RECORD(Section, name, needs, folder, left_out)

} // namespace assay
