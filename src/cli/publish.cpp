#include "features/publish/publish.hpp"
#include "base/interrupt.hpp"
#include "base/shell.hpp"
#include "cli/execute.hpp"

namespace assay::cli {
namespace {

constexpr std::size_t k_shortest_redacted = 3;

int run_publish(const Arguments& arguments) {
  std::vector<std::string> sources = arguments.all("RUN");
  if (sources.size() < 2) {
    throw UsageError("name the run and then the folder to make; see assay publish --help");
  }
  const std::string target = sources.back();
  sources.pop_back();
  publication::Choices choices{arguments.has("--transcripts"), arguments.all("--redact"),
                               arguments.all("--keep")};
  if (std::ranges::any_of(choices.redact,
                          [](const std::string& text) { return trim(text).size() < k_shortest_redacted; })) {
    throw UsageError("--redact: give at least {} characters", k_shortest_redacted);
  }
  if (const auto key = arguments.get("--sign")) {
    choices.key = SigningKey::read(*key, true);
  }
  const bool combines = sources.size() > 1 || publication::is_publication(sources[0]);
  if (combines && (choices.transcripts || !choices.redact.empty() || !choices.keep.empty())) {
    throw UsageError(
        "publications are combined as they are; --transcripts, --redact and --keep are for a run");
  }
  catch_interrupts();
  try {
    const publication::Manifest made = combines ? publication::combine(sources, target, choices)
                                                : publication::publish(sources[0], target, choices);
    const Json attested = made.counts["attested"];
    print(arguments, "publish",
          Json::object({{"publication", target},
                        {"files", made.files.size()},
                        {"signed", choices.key.has_value()},
                        {"counts", made.counts}}),
          fmt::format("Published {}, {}.{}\nAnyone can recheck it: assay verify {}\n",
                      count_of(made.files.size(), "file"), choices.key ? "signed" : "unsigned",
                      attested.count() > 0
                          ? fmt::format(" {} of {} verdicts are attested, as their evidence stays private.",
                                        attested.dump(), made.counts["verdicts"].dump())
                          : "",
                      printable(shell_quote(target))));
  } catch (const Interrupted&) {
    throw Error("it was interrupted, and nothing was published");
  }
  return 0;
}

} // namespace

Verb publish_verb() {
  return {"publish",
          "Write a run as files that anyone can recheck, with nothing private in them",
          "  assay publish RUN DIR --sign key.pem\n  assay publish PUBLICATION... DIR     several, under one "
          "index and in one CSV",
          {{Kind::positionals, "RUN", "DIR",
            "The run's folder, or several publications; and last the folder to make"},
           {Kind::flag, "--transcripts", "",
            "Also publish your own prompts, their replies, commands' output and the ends of logs"},
           {Kind::value, "--sign", "KEY", "An Ed25519 private key, in PEM"},
           {Kind::values, "--redact", "TEXT", "Remove this too"},
           {Kind::values, "--keep", "NAME",
            "Leave in a host's or user's name, or the value of a variable or flag, as in --keep=--mode"}},
          run_publish};
}

} // namespace assay::cli
