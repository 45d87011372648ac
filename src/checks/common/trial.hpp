#pragma once

#include "checks/common/capabilities.hpp"
#include "protocol/row.hpp"

#include <fmt/format.h>

namespace assay::checks {

/// How likely a healthy engine is to show a failure once, which decides how it is confirmed.
enum class Confirmation {
  once,      ///< A broken rule: one repeat confirms it.
  majority,  ///< Arithmetic or timing could do it: two of three repeats.
  unanimous, ///< Only the text differs, as a near tie can make it: four of four.
};

/// What one trial of one case found.
struct Finding {
  Status status = Status::pass;
  std::string reason;
  std::string summary;
  Json data;
  Json evidence; ///< For `Case::versus` alone; too large to report.
  bool notable = false;

  Failure failure;
  Confirmation confirmation = Confirmation::once;
  std::vector<std::string>
      signature;        ///< Tell apart failures of one case: a repeat shares one, a regression adds one.
  bool refused = false; ///< The arm would not do it, which is a regression if the baseline did.
  bool replies_correct =
      false; ///< Though a skip, its replies were right, so another arm's wrong ones are a regression.
};

Finding passed(std::string summary, Json data = {});
Finding skipped(std::string reason, std::string summary);

/// A skip for right replies that came by another path than the one in question.
Finding unproven(std::string reason, std::string summary);

/// What was expected, what was seen, and the likely cause.
Finding failed(std::string reason, std::string expected, std::string seen, std::string cause,
               Confirmation confirmation = Confirmation::once);

/// One go at one case on one arm. It remembers what it sent, for the reproduction.
///
/// So that a case reads as a script, a reply that settles it early is thrown as its Finding: any request that
/// kills the engine, and a request of `answer` that gets no answer.
class Trial {
public:
  Trial(Context& its_context, const Arm& its_arm, const std::string& purpose, int its_size)
      : context(its_context), arm(its_arm), random(its_context.random(purpose)), size(its_size) {}

  Task<std::vector<Reply>> observe(Probe probe);
  Task<Reply> ask(Request request);
  Task<Reply> answer(Request request);
  Task<std::vector<Reply>> answers(std::vector<Request> requests);

  /// Throws the Finding for a reply that is no answer. A refusal is a skip, since the request may have used
  /// a feature that the engine lacks. `answer` knows the request, and fails a refusal that has no such
  /// excuse.
  static void require_answer(const Reply& reply);

  /// Requests that end with this one, and leave none of its prompt in the engine's cache before it.
  std::vector<Request> uncached(Request request);
  Task<Reply> answer_uncached(Request request);

  /// How many tokens a raw prompt makes.
  Task<int> count_tokens(std::string text);

  /// Leaves what was sent so far out of the reproduction.
  void forget() { m_sent.clear(); }

  /// Leaves all but the first `probes` since then out of it.
  void forget_after(std::size_t probes) { m_sent.resize(std::min(probes, m_sent.size())); }
  std::vector<SentWave> sent() const;

  Context& context;
  const Arm& arm;
  stats::Random random; ///< Fresh for each trial, and the same for both arms.
  int size;             ///< What shrinking lowers.

private:
  std::vector<std::vector<SentWave>> m_sent; ///< By probe.
};

} // namespace assay::checks
