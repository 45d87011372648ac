#include "store/journal.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

namespace assay {

namespace {

constexpr const char* k_journal_file = "campaign.sqlite";
constexpr int k_journal_busy_milliseconds = 10'000;

} // namespace

bool Journal::is_in(const fs::path& folder) {
  return fs::is_regular_file(folder / k_journal_file);
}

Journal::Journal(const fs::path& folder, const CampaignRecord& record)
    : m_database(std::make_unique<SQLite::Database>((folder / k_journal_file).string(),
                                                    SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                                    k_journal_busy_milliseconds)) {
  SQLite::Transaction transaction(*m_database);
  m_database->exec(
      "CREATE TABLE records (kind TEXT NOT NULL, key TEXT, record TEXT NOT NULL, UNIQUE (kind, key))");
  m_database->exec(fmt::format("PRAGMA user_version = {}", k_format));
  put("campaign", "", to_json(record.campaign));
  std::ranges::for_each(record.attempts, [&](const Attempt& attempt) { put(attempt); });
  std::ranges::for_each(record.earlier,
                        [&](const Attempt& attempt) { put("earlier", {}, to_json(attempt)); });
  transaction.commit();
}

Journal::Journal(const fs::path& folder) {
  const fs::path file = folder / k_journal_file;
  if (!is_in(folder)) {
    throw UsageError("{}: not a campaign's folder, as it has no {}", folder.string(), k_journal_file);
  }
  try {
    m_database = std::make_unique<SQLite::Database>(file.string(), SQLite::OPEN_READWRITE,
                                                    k_journal_busy_milliseconds);
    if (const int format = m_database->execAndGet("PRAGMA user_version"); format > k_format) {
      throw UsageError("{}: it has format {}, and this assay reads up to {}; use a later assay",
                       file.string(), format, k_format);
    }
    m_database->execAndGet("SELECT record FROM records WHERE kind = 'campaign'");
  } catch (const SQLite::Exception& exception) {
    throw UsageError("{}: cannot read it as a campaign: {}", file.string(), exception.what());
  }
}

Journal::~Journal() = default;

CampaignRecord Journal::read() const {
  CampaignRecord all;
  SQLite::Statement query(*m_database, "SELECT kind, record FROM records ORDER BY rowid");
  while (query.executeStep()) {
    const std::string kind = query.getColumn(0).getString();
    const auto json = Json::parse(query.getColumn(1).getString());
    if (!json) {
      throw UsageError("{}: it is damaged: a record of kind {} is not JSON", m_database->getFilename(),
                       in_quotes(kind));
    }
    const auto collect = [&]<typename T>(const char* name, std::vector<T>& list) {
      if (kind == name) {
        list.push_back(from_json<T>(*json));
      }
    };
    collect("attempt", all.attempts);
    collect("earlier", all.earlier);
    collect("admission", all.admissions);
    collect("note", all.notes);
    collect("judgment", all.judgments);
    if (kind == "campaign") {
      all.campaign = from_json<Campaign>(*json);
    } else if (kind == "stopped") {
      all.stopped = json->text();
    }
  }
  return all;
}

void Journal::put(const char* kind, const std::optional<std::string>& key, const Json& record) {
  SQLite::Statement statement(
      *m_database,
      "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET record = excluded.record");
  statement.bind(1, kind);
  if (key) {
    statement.bind(2, *key);
  }
  statement.bind(3, record.dump());
  statement.exec();
}

void Journal::put(const Attempt& attempt) {
  put("attempt", std::to_string(attempt.number), to_json(attempt));
}

void Journal::put(const Admission& admission) {
  put("admission", admission.target, to_json(admission));
}

void Journal::put(const Judgment& judgment) {
  put("judgment", fmt::format("{} {}", judgment.attempt, judgment.judge), to_json(judgment));
}

void Journal::add(const Note& note) {
  put("note", {}, to_json(note));
}

void Journal::put_stopped(const std::string& cause) {
  put("stopped", "", cause);
}

} // namespace assay
