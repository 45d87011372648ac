#pragma once

#include "store/attempt.hpp"

#include <memory>

namespace SQLite {
class Database;
}

namespace assay {

/// Keeps a campaign's records beside the run's store. Each write is durable when it returns, and notes can be
/// added while the campaign runs.
class Journal {
public:
  static constexpr int k_format = 1;

  static bool is_in(const fs::path& folder);

  /// Creates a journal with the trials that are known already.
  Journal(const fs::path& folder, const CampaignRecord& record);

  /// Throws UsageError if the folder has none.
  explicit Journal(const fs::path& folder);

  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  CampaignRecord read() const;

  /// Each replaces the record of the same attempt, target or judgment.
  void put(const Attempt& attempt);
  void put(const Admission& admission);
  void put(const Judgment& judgment);
  void add(const Note& note);
  void put_stopped(const std::string& cause);

private:
  void put(const char* kind, const std::optional<std::string>& key, const Json& record);

  std::unique_ptr<SQLite::Database> m_database;
};

} // namespace assay
