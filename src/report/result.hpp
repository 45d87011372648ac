#pragma once

#include "store/run_data.hpp"

namespace assay::report {

enum class Verdict { pass, fail, unresolved };
ASSAY_NAMES(Verdict, "pass", "fail", "unresolved")

/// A run as every report shows it.
struct Result {
  RunHeader header;
  fs::path folder;
  std::map<std::string, Facts> arms;
  Rows rows;
  bool complete = false;
  std::vector<std::string> unfinished; ///< The items that have a step without all its verdicts.
  Seconds took{};

  Verdict verdict = Verdict::unresolved;
  std::string headline;           ///< What follows the verdict on its line.
  std::vector<std::string> notes; ///< What bears on the rows without being judged.
  Json extra;                     ///< Further fields for `--json`.
};

Result result_of(const RunData& dossier);

/// Decides which rows block, and from them the verdict and its line. The rows must be in the order of
/// their steps, and know them.
void conclude(Result& result);

int exit_code(Verdict verdict);

/// The route, and the hashes and versions that tell this code from other builds.
Json identity_summary(const Identity& identity);

} // namespace assay::report
