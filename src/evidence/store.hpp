#pragma once

#include "evidence/probe.hpp"
#include "evidence/row.hpp"
#include "plan/plan.hpp"

#include <memory>

namespace SQLite {
class Database;
}

namespace assay {

/// What is fixed when a run begins.
struct RunHeader {
  std::string command;
  std::string assay_version;
  std::string started;
  Json host;
  Plan plan;
};
ASSAY_RECORD(RunHeader, command, assay_version, started, host, plan)

/// One check of one item.
struct JobKey {
  std::size_t item = 0;
  std::string check;

  auto operator<=>(const JobKey&) const = default;
};

/// A run's folder and its database. docs/runs.md describes the format. Every write is one transaction.
class Store {
public:
  static constexpr int k_format = 1;

  enum class Access { read, write };

  /// Begins a run in `folder`, which must be new or empty. Throws UsageError.
  Store(const fs::path& folder, const RunHeader& header);

  /// Opens a run. Throws UsageError if it is none, has a later format, or is to be written and is in use.
  Store(const fs::path& folder, Access access);

  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  const fs::path& folder() const { return m_folder; }
  const RunHeader& header() const { return m_header; }

  std::optional<Observation> observation(const std::string& key) const;
  void put_probe(const std::string& key, const Probe& probe, const Observation& observation,
                 const std::vector<Exchange>& exchanges);

  /// The time that all the stored probes took.
  Seconds time_spent() const;

  std::map<std::string, Facts> arms() const;
  void put_arm(const std::string& name, const Facts& facts);

  std::map<JobKey, Rows> verdicts() const;
  void put_verdicts(const JobKey& job, int judge_version, const Rows& rows);

  /// Removes the step's verdicts and renames its probes, so that it can be run anew.
  void set_aside(std::size_t step);

  bool complete() const;
  void mark_complete();

private:
  void lock();
  std::string put_body(const std::string& body);

  fs::path m_folder;
  RunHeader m_header;
  std::unique_ptr<SQLite::Database> m_database;
  int m_lock = -1;
};

} // namespace assay
