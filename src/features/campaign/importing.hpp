#pragma once

#include "base/csv.hpp"
#include "store/attempt.hpp"

namespace assay::features {

/// Turns another runner's table of trials into attempts. docs/campaigns.md describes the mapping's file.
class TrialsMapping {
public:
  /// `name` is a file, or "gezel" for the mapping that is shipped. Throws UsageError.
  explicit TrialsMapping(const std::string& name);

  /// Throws UsageError if the file lacks a column that is mapped.
  Csv open(const fs::path& path) const;

  /// Throws UsageError, naming the line.
  Attempts read(const Csv& table) const;

private:
  std::string text(const Csv& table, const Csv::Row& row, const std::string& role) const;
  bool flag(const Csv& table, const Csv::Row& row, const std::string& role) const;
  Attempt attempt_of(const Csv& table, const Csv::Row& row) const;

  std::map<std::string, std::string> m_columns; ///< The keys are roles.
  std::map<std::string, double> m_scales;
  std::map<std::string, Blame> m_blames;
  std::string m_score_version;
};

} // namespace assay::features
