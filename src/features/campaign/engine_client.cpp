#include "features/campaign/engine_client.hpp"

namespace assay::features {

EngineClient::EngineClient(const Plan& plan, Store& store, runner::ArmPool& pool)
    : m_store(store), m_pool(pool), m_executor(plan, pool, {}), m_session(pool, store.folder()) {}

Turn EngineClient::ask(const std::string& arm, const Request& request, const std::string& purpose) {
  const Probe probe = Probe::in_turn(arm, {request});
  std::vector<Exchange> exchanges;
  const Observation observation = m_executor.carry_out(probe, exchanges);
  m_store.put_probe(
      fmt::format("{}/{}", purpose, std::chrono::system_clock::now().time_since_epoch().count()), probe,
      observation, exchanges);
  return {observation.replies.at(0), exchanges.empty() ? http::Response() : exchanges[0].response,
          observation.log};
}

Facts EngineClient::facts(const std::string& arm, Action action) {
  std::vector<Exchange> unkept;
  return m_executor.carry_out(Probe::in_turn(arm, {{.action = action}}), unkept)
      .replies.at(0)
      .inspection.facts.value_or(Facts());
}

Facts EngineClient::describe(const std::string& arm) {
  return facts(arm, Action::describe);
}

Facts EngineClient::inspect(const std::string& arm) {
  return facts(arm, Action::inspect);
}

std::optional<LogSpan> EngineClient::end_of_log(const std::string& arm) const {
  const fs::path file = m_pool.state(arm).log.file();
  std::error_code failure;
  const auto size = static_cast<std::int64_t>(fs::file_size(file, failure));
  return failure ? std::nullopt : std::optional(LogSpan{"logs/" + file.filename().string(), size, size});
}

} // namespace assay::features
