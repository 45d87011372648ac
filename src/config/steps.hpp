#pragma once

// These types hold what a plan's step can specify besides checks.

#include "config/arm.hpp"

namespace assay {

/// A number to find in some text. Every match must lie within the bounds.
struct Capture {
  std::string name;
  std::string pattern;
  std::optional<double> min;
  std::optional<double> max;
};
ASSAY_RECORD(Capture, name, pattern, min, max)

/// What is expected of a reply, a command's output or a log.
struct Expectations {
  std::optional<std::string> equals; ///< The comparison ignores leading and trailing white space.
  std::vector<std::string> contains;
  std::vector<std::string> lacks;
  std::vector<std::string> matches;
  std::vector<std::string> never_matches;
  std::vector<Capture> numbers;
  std::string record; ///< A pattern for the lines to quote in the report. At least one line must match.
};
ASSAY_RECORD(Expectations, equals, contains, lacks, matches, never_matches, numbers, record)

enum class Role { test, precondition, setup, fact, cleanup };
ASSAY_NAMES(Role, "test", "precondition", "setup", "fact", "cleanup")

struct CommandStep {
  Role role = Role::test;
  ArmSpec command;
  Seconds timeout{3600};
  /// The expected exit code. It is absent if any failure will do, or if the code is not judged.
  std::optional<int> exit;
  bool fails = false;
  Expectations output;
};
ASSAY_RECORD(CommandStep, role, command, timeout, exit, fails, output)

struct RequestStep {
  Expectations reply;
  bool no_refusal = false;
  std::vector<int> prompt_tokens; ///< The expected token count of each prompt.
  Json options;
};
ASSAY_RECORD(RequestStep, reply, no_refusal, prompt_tokens, options)

/// A step's options for sending its prompts. Each check chooses its own default for an absent one.
struct Asking {
  std::vector<int> prompt_lengths; ///< The lengths, in tokens, of prompts to generate.
  std::optional<bool> chat;
  std::optional<int> max_tokens;
  std::optional<int> top_logprobs;
  int concurrency = 1;
  int repeat = 1;
};
ASSAY_RECORD(Asking, prompt_lengths, chat, max_tokens, top_logprobs, concurrency, repeat)

/// Speeds that were measured earlier, by metric, in tokens per second.
struct Recorded {
  std::string source;
  std::map<std::string, double> speeds;
};
ASSAY_RECORD(Recorded, source, speeds)

/// An item of a plan file. Its steps are the Items that have its name.
struct Section {
  std::string name;
  std::vector<std::string> needs;
  std::string folder;   ///< Its folder, relative to the run folder.
  std::string left_out; ///< Why it does not run here, in which case it has no steps.
};
ASSAY_RECORD(Section, name, needs, folder, left_out)

} // namespace assay
