#include "workflows/campaign/line.hpp"

namespace assay::workflows {

Line::Line(const Plan& plan, Store& store, runner::Fleet& fleet)
    : m_store(store), m_fleet(fleet), m_prober(plan, fleet, {}) {
  fleet.log_to(store.folder() / "logs");
}

Turn Line::ask(const std::string& arm, const Request& request, const std::string& purpose) {
  const Probe probe = Probe::in_turn(arm, {request});
  std::vector<Exchange> exchanges;
  const Observation observation = m_prober.carry_out(probe, exchanges);
  m_store.put_probe(
      fmt::format("{}/{}", purpose, std::chrono::system_clock::now().time_since_epoch().count()), probe,
      observation, exchanges);
  return {observation.replies.at(0), exchanges.empty() ? http::Response() : exchanges[0].response,
          observation.log};
}

Facts Line::facts(const std::string& arm, Action action) {
  std::vector<Exchange> unkept;
  return m_prober.carry_out(Probe::in_turn(arm, {{.action = action}}), unkept)
      .replies.at(0)
      .facts.value_or(Facts());
}

Facts Line::describe(const std::string& arm) {
  return facts(arm, Action::describe);
}

Facts Line::inspect(const std::string& arm) {
  return facts(arm, Action::inspect);
}

std::optional<LogSpan> Line::end_of_log(const std::string& arm) const {
  const fs::path file = m_fleet.state(arm).log.file();
  std::error_code failure;
  const auto size = static_cast<std::int64_t>(fs::file_size(file, failure));
  return failure ? std::nullopt : std::optional(LogSpan{"logs/" + file.filename().string(), size, size});
}

} // namespace assay::workflows
