#include "store/store.hpp"

#include "base/compress.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace assay {

namespace {

constexpr const char* k_file_name = "run.sqlite";
constexpr int k_busy_milliseconds = 10'000;
constexpr std::size_t k_largest_inline_body = 16'384;

// The default rollback journal stays: a write-ahead log does not work on network file systems.
constexpr const char* k_schema = R"(
  CREATE TABLE run (header TEXT NOT NULL, complete INTEGER NOT NULL);
  CREATE TABLE arms (name TEXT PRIMARY KEY, facts TEXT NOT NULL);
  CREATE TABLE probes (key TEXT PRIMARY KEY, seconds REAL NOT NULL, probe TEXT NOT NULL, observation TEXT NOT NULL);
  CREATE TABLE exchanges (
    probe TEXT NOT NULL REFERENCES probes, position INTEGER NOT NULL, arm TEXT NOT NULL, path TEXT NOT NULL,
    request TEXT NOT NULL REFERENCES bodies, status INTEGER NOT NULL, response TEXT NOT NULL REFERENCES bodies,
    sent REAL NOT NULL, elapsed REAL NOT NULL, arrivals TEXT NOT NULL, PRIMARY KEY (probe, position));
  CREATE TABLE bodies (sha256 TEXT PRIMARY KEY, zstd BLOB NOT NULL);
  CREATE TABLE verdicts (
    item INTEGER NOT NULL, check_id TEXT NOT NULL, judge_version INTEGER NOT NULL, rows TEXT NOT NULL,
    PRIMARY KEY (item, check_id));
)";

template <typename... Values>
void execute(SQLite::Database& database, const char* sql, const Values&... values) {
  SQLite::Statement statement(database, sql);
  SQLite::bind(statement, values...);
  statement.exec();
}

template <typename T>
std::string stored(const T& value) {
  return to_json(value).dump();
}

template <typename T>
T restored(const SQLite::Column& column) {
  const auto json = Json::parse(column.getString());
  if (!json) {
    throw UsageError("the run's store is damaged: its column {} is not JSON", column.getName());
  }
  return from_json<T>(*json);
}

/// SQLite has one message for every file that it cannot open, so the system is asked first.
void require_access(const fs::path& path, int mode, const char* otherwise) {
  if (access(path.c_str(), mode) != 0) {
    const std::error_code cause(errno, std::generic_category());
    throw UsageError("{}: {}: {}", path.string(), otherwise, cause.message());
  }
}

} // namespace

bool Store::is_in(const fs::path& folder) {
  std::error_code unseen;
  return fs::is_regular_file(folder / k_file_name, unseen);
}

Store::Store(const fs::path& folder, const RunHeader& header) : m_folder(folder), m_header(header) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    throw UsageError("{}: cannot make the run's folder: {}", folder.string(), failure.message());
  }
  require_access(folder, R_OK | W_OK | X_OK, "cannot write in the run's folder");
  lock();
  // The database is made under another name, so that a store is there whole or not at all.
  const fs::path staged = folder / (std::string(k_file_name) + ".part");
  fs::remove(staged);
  if (!fs::is_empty(folder)) {
    throw UsageError(
        "{}: the run's folder is not empty; choose another, or finish its run with `assay resume`",
        folder.string());
  }
  try {
    SQLite::Database database(staged.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    database.exec("PRAGMA journal_mode = MEMORY");
    SQLite::Transaction transaction(database);
    database.exec(k_schema);
    database.exec(fmt::format("PRAGMA user_version = {}", k_format));
    execute(database, "INSERT INTO run VALUES (?, 0)", stored(header));
    transaction.commit();
  } catch (const SQLite::Exception& exception) {
    throw Error("{}: cannot begin the run: {}", folder.string(), exception.what());
  }
  fs::rename(staged, folder / k_file_name);
  m_database = std::make_unique<SQLite::Database>((folder / k_file_name).string(), SQLite::OPEN_READWRITE,
                                                  k_busy_milliseconds);
}

Store::Store(const fs::path& folder, Access access) : m_folder(folder) {
  const fs::path file = folder / k_file_name;
  if (!is_in(folder)) {
    throw UsageError("{}: not a run's folder, as it has no {}", folder.string(), k_file_name);
  }
  require_access(file, R_OK, "cannot read the run");
  if (access == Access::write) {
    lock();
  }
  try {
    // Even a reader may have to roll back what a killed run left half written.
    m_database =
        std::make_unique<SQLite::Database>(file.string(), SQLite::OPEN_READWRITE, k_busy_milliseconds);
    if (const int format = m_database->execAndGet("PRAGMA user_version"); format > k_format) {
      throw UsageError("{}: the run has format {}, and this assay reads up to {}; use a later assay",
                       file.string(), format, k_format);
    }
    m_header = restored<RunHeader>(m_database->execAndGet("SELECT header FROM run"));
  } catch (const SQLite::Exception& exception) {
    throw UsageError("{}: cannot read it as a run: {}", file.string(), exception.what());
  }
}

Store::~Store() {
  if (m_lock >= 0) {
    close(m_lock);
  }
}

void Store::lock() {
  m_lock = open(m_folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (flock(m_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError("{}: another assay is working in this folder", m_folder.string());
  }
}

std::optional<Observation> Store::observation(const std::string& key) const {
  SQLite::Statement query(*m_database, "SELECT observation FROM probes WHERE key = ?");
  query.bind(1, key);
  if (!query.executeStep()) {
    return std::nullopt;
  }
  auto observation = restored<Observation>(query.getColumn(0));
  SQLite::Statement body(*m_database, "SELECT zstd FROM bodies WHERE sha256 = ?");
  for (Reply& reply : observation.replies) {
    if (reply.wire.body_sha256.empty()) {
      continue;
    }
    body.reset();
    body.bind(1, reply.wire.body_sha256);
    if (body.executeStep()) {
      reply.wire.body = decompress(body.getColumn(0).getString());
    }
  }
  return observation;
}

std::string Store::put_body(const std::string& body) {
  std::string hash = sha256(body);
  const std::string frame = compress(body);
  SQLite::Statement insert(*m_database, "INSERT OR IGNORE INTO bodies VALUES (?, ?)");
  insert.bind(1, hash);
  insert.bind(2, frame.data(), static_cast<int>(frame.size()));
  insert.exec();
  return hash;
}

void Store::put_probe(const std::string& key, const Probe& probe, const Observation& observation,
                      const std::vector<Exchange>& exchanges) {
  SQLite::Transaction transaction(*m_database);
  Observation lean = observation;
  for (Reply& reply : lean.replies) {
    if (reply.wire.body.size() > k_largest_inline_body) {
      reply.wire.body_sha256 = put_body(std::exchange(reply.wire.body, ""));
    }
  }
  execute(*m_database, "INSERT INTO probes VALUES (?, ?, ?, ?)", key, observation.took.count(), stored(probe),
          stored(lean));
  int position = 0;
  for (const auto& [arm, path, request, response] : exchanges) {
    Json arrivals = Json::array();
    for (const http::Arrival& arrival : response.arrivals) {
      arrivals.push(Json::array({arrival.end, arrival.at.count()}));
    }
    execute(*m_database, "INSERT INTO exchanges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key, position++, arm,
            path, put_body(request), response.status, put_body(response.body),
            response.sent.time_since_epoch().count(), response.elapsed.count(), arrivals.dump());
  }
  transaction.commit();
}

void Store::visit_probes(const std::string& mention, const Visitor& visit) const {
  SQLite::Statement query(
      *m_database,
      "SELECT key, seconds, instr(observation, ?), probe, observation FROM probes ORDER BY rowid");
  query.bind(1, mention);
  for (Seconds at{}; query.executeStep();) {
    at += Seconds(query.getColumn(1).getDouble());
    if (query.getColumn(2).getInt() > 0) {
      visit(query.getColumn(0).getString(), restored<Probe>(query.getColumn(3)),
            restored<Observation>(query.getColumn(4)), at);
    }
  }
}

Seconds Store::time_spent() const {
  return Seconds(m_database->execAndGet("SELECT total(seconds) FROM probes").getDouble());
}

std::map<std::string, Facts> Store::arms() const {
  std::map<std::string, Facts> result;
  for (SQLite::Statement query(*m_database, "SELECT name, facts FROM arms"); query.executeStep();) {
    result[query.getColumn(0).getString()] = restored<Facts>(query.getColumn(1));
  }
  return result;
}

void Store::put_arm(const std::string& name, const Facts& facts) {
  execute(*m_database, "INSERT OR IGNORE INTO arms VALUES (?, ?)", name, stored(facts));
}

std::vector<Judged> Store::verdicts() const {
  std::map<JobKey, std::vector<Gap>> gaps;
  for (const Json& record : records("gaps")) {
    const auto own = from_json<Judged>(record);
    gaps[{own.item, own.check}] = own.gaps;
  }
  std::vector<Judged> all;
  SQLite::Statement query(*m_database,
                          "SELECT item, check_id, judge_version, rows FROM verdicts ORDER BY 1, 2");
  while (query.executeStep()) {
    const JobKey job{query.getColumn(0).getUInt(), query.getColumn(1).getString()};
    all.push_back(
        {job.item, job.check, query.getColumn(2).getInt(), restored<Rows>(query.getColumn(3)), gaps[job]});
  }
  return all;
}

void Store::put_verdicts(const Judged& judged) {
  SQLite::Transaction transaction(*m_database);
  execute(*m_database, "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", static_cast<int>(judged.item),
          judged.check, judged.judge_version, stored(judged.rows));
  put_record("gaps", fmt::format("{}/{}", judged.item, judged.check),
             to_json(Judged{.item = judged.item, .check = judged.check, .gaps = judged.gaps}));
  transaction.commit();
}

std::vector<Json> Store::records(const std::string& kind) const {
  std::vector<Json> all;
  if (m_database->tableExists("records")) {
    SQLite::Statement query(*m_database, "SELECT record FROM records WHERE kind = ? ORDER BY rowid");
    for (query.bind(1, kind); query.executeStep();) {
      all.push_back(restored<Json>(query.getColumn(0)));
    }
  }
  return all;
}

void Store::put_record(const std::string& kind, const std::string& key, const Json& record) {
  m_database->exec(
      "CREATE TABLE IF NOT EXISTS records (kind TEXT NOT NULL, key TEXT NOT NULL, record TEXT NOT NULL, "
      "UNIQUE (kind, key))");
  execute(*m_database, "INSERT OR REPLACE INTO records VALUES (?, ?, ?)", kind, key, record.dump());
}

void Store::set_aside(std::size_t step) {
  SQLite::Transaction transaction(*m_database);
  const std::string keys = fmt::format("{}/*", step);
  // The count of probes only grows, so no two attempts get one prefix.
  const std::string prefix =
      fmt::format("earlier-{}/", m_database->execAndGet("SELECT count(*) FROM probes").getInt());
  execute(*m_database, "UPDATE probes SET key = ? || key WHERE key GLOB ?", prefix, keys);
  execute(*m_database, "UPDATE exchanges SET probe = ? || probe WHERE probe GLOB ?", prefix, keys);
  execute(*m_database, "DELETE FROM verdicts WHERE item = ?", static_cast<int>(step));
  transaction.commit();
}

bool Store::complete() const {
  return m_database->execAndGet("SELECT complete FROM run").getInt() != 0;
}

void Store::mark_complete() {
  m_database->exec("UPDATE run SET complete = 1");
}

} // namespace assay
