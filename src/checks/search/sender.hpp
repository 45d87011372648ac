#pragma once

#include "checks/search/judging.hpp"

namespace assay::checks {

/// Sends generated episodes to one target, and judges them. Many go in each probe, as a probe costs a write
/// to the store.
class EpisodeSender {
public:
  EpisodeSender(Context& context, Target target) : m_context(context), m_target(std::move(target)) {}

  const Target& target() const { return m_target; }

  /// Returns the time that the engine has spent on replies. A recording gives the same.
  Seconds work() const { return m_work; }

  int requests_sent() const { return m_requests; }

  EpisodeSpec fit(const EpisodeSpec& episode) const;

  /// The episodes are numbered from `first`, and two arms that get one number get the same prompts. Throws
  /// Unanswered. If a `check` is named, the renderings and controls that it does not need are left out.
  Task<std::vector<JudgedEpisode>> send(std::vector<EpisodeSpec> episodes, int first, std::string check = {});

private:
  /// Holds one request of a probe, and the place for its reply.
  struct PendingRequest {
    Request request;
    std::function<void(Reply)> keep;
    bool joins_wave = false;
    JudgedEpisode* episode = nullptr;
  };
  using Pending = std::vector<PendingRequest>;

  Task<bool> render_calls(const std::vector<JudgedEpisode>& episodes);
  void script(JudgedEpisode& episode, int number) const;
  void add_requests(JudgedEpisode& episode, const std::string& check, Pending& pending) const;
  void add_sequels(JudgedEpisode& episode, Pending& pending) const;
  Task<bool> carry_out(Pending pending);

  Context& m_context;
  Target m_target;
  std::map<std::string, std::string> m_bodies; ///< These are the rendered calls, by their turn's JSON.
  Seconds m_work{};
  int m_requests = 0;
};

} // namespace assay::checks
