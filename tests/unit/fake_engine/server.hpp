#pragma once

#include "faults.hpp"
#include "generation.hpp"
#include "prompt_cache.hpp"
#include "protocol/reply.hpp"
#include "protocol/request.hpp"

#include <cstdint>
#include <vector>

namespace assay::fake {

constexpr int k_slots = 4;

/// Serves generations in slots, with a prompt cache. Its clock moves only when it is told to.
class Server {
public:
  Server(Faults faults, std::uint64_t seed);

  int context() const { return m_faults.size.context / (m_faults[Fault::half_the_context] ? 2 : 1); }
  int last_prompt() const { return m_last_prompt; }
  int served() const { return m_served; }

  /// Answers a request that is sent `sent` from now. Requests must come in the order of their sending. Throws
  /// Refusal.
  Reply serve(const Request& request, Seconds sent);

  void advance(Seconds time) { m_now += time; }

private:
  /// The latest request that a slot was given.
  struct Slot {
    Seconds free_at{};
    std::vector<int> prompt;
    std::vector<Piece> pieces;
  };
  using Batch = std::vector<const Slot*>;

  Generation admit(const Request& request);
  void read_prompt(const Request& request, Generation& generation) const;
  void join_batch(const Batch& others, Generation& generation) const;
  std::optional<GeneratedFault::Effect> strike(const Circumstances& now, Generation& generation) const;

  Faults m_faults;
  std::uint64_t m_seed;
  std::vector<Slot> m_slots;
  PromptCache m_cache;
  Json m_last_bias;
  int m_last_prompt = 0;
  int m_served = 0;
  Seconds m_now{};
};

} // namespace assay::fake
