#pragma once

#include "features/publish/redactor.hpp"
#include <set>

namespace assay::publication {

// These files hold the evidence. Every other file but the manifest is made from them.
constexpr const char* k_evidence = "evidence.json";
constexpr const char* k_observations = "observations.jsonl";
constexpr const char* k_attempts = "attempts.jsonl";
constexpr const char* k_transcripts = "transcripts/";

/// Takes a file's path, its content, and the digest of the original if it is a copy of one file.
using Sink =
    std::function<void(const std::string& path, std::string_view content, const std::string& original)>;

/// Writes the run's evidence as the public may see it. A check keeps its observations only if they hold
/// nothing private and, once redacted, still give its verdicts. With `transcripts`, the user's prompts,
/// commands' output, the ends of logs and transcripts are not private.
void write_evidence(RunData run, Redactor& redactor, bool transcripts, const Sink& sink);

/// Holds a publication's evidence, and reads its observations and transcripts on demand.
struct PublicRun {
  RunData data;
  std::shared_ptr<std::set<std::string>> unread; ///< Nothing has asked for these observations yet.
};

/// `read` gives a file's bytes, which must outlive the result, and no bytes for a missing file. Throws
/// UsageError, naming the file and the line.
PublicRun read_evidence(const std::function<std::string_view(const std::string& path)>& read);

/// Whether both have the same cases with the same outcomes, whatever their wording and figures.
bool same_outcomes(const Rows& a, const Rows& b);

} // namespace assay::publication
