#pragma once

#include "config/plan.hpp"
#include "protocol/judged.hpp"

#include <memory>

namespace SQLite {
class Database;
}

namespace assay {

/// Holds what is fixed when a run begins.
struct RunHeader {
  std::string command;
  std::string assay_version;
  std::string started;
  Json host;
  Plan plan;
  /// These variables name the user, home and temporary folder, so that publishing can remove them.
  Environment account;
};
ASSAY_RECORD(RunHeader, command, assay_version, started, host, plan, account)

/// Owns a run's folder and its database. docs/runs.md describes the format. Every write is one transaction.
class Store {
public:
  static constexpr int k_format = 1;

  enum class Access { read, write };

  static bool is_in(const fs::path& folder);

  /// Begins a run in `folder`, which must be new or empty. Throws UsageError.
  Store(const fs::path& folder, const RunHeader& header);

  /// Opens a run. Throws UsageError if the folder holds no run, has a later format, or is to be written and
  /// is in use.
  Store(const fs::path& folder, Access access);

  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  const fs::path& folder() const { return m_folder; }
  const RunHeader& header() const { return m_header; }

  std::optional<Observation> observation(const std::string& key) const;
  void put_probe(const std::string& key, const Probe& probe, const Observation& observation,
                 const std::vector<Exchange>& exchanges);

  /// Visits each probe whose observation's JSON contains `mention`, in the order in which they were carried
  /// out. `at` is the time that had passed when the probe ended.
  using Visitor = std::function<void(const std::string& key, const Probe&, const Observation&, Seconds at)>;
  void visit_probes(const std::string& mention, const Visitor& visit) const;

  /// Returns the time that all the stored probes took.
  Seconds time_spent() const;

  std::map<std::string, Facts> arms() const;
  void put_arm(const std::string& name, const Facts& facts);

  std::vector<Judged> verdicts() const;
  void put_verdicts(const Judged& judged);

  /// Other records are kept by kind and key, and are returned in the order of writing.
  std::vector<Json> records(const std::string& kind) const;
  void put_record(const std::string& kind, const std::string& key, const Json& record);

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
