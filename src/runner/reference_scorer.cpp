#include "runner/reference_scorer.hpp"

#include "base/interrupt.hpp"
#include "reference/devices.hpp"
#include "reference/reference.hpp"

namespace assay::runner {

Reply ReferenceScorer::consult(const reference::Question& question, Instant deadline) {
  try {
    if (question.model != m_path) {
      m_model = std::make_shared<reference::Reference>(question.model);
      m_path = question.model;
    }
    return {.consulted = m_model->answer(question, [&](std::size_t, std::size_t) {
      throw_if_interrupted();
      if (Clock::now() >= deadline) {
        throw Error("its time ran out");
      }
    })};
  } catch (const reference::DeviceRefused& error) {
    return {.outcome = Outcome::unsupported, .error = error.what()};
  } catch (const Error& error) {
    return {.consulted = reference::Answer{.refusal = error.what()}};
  }
}

} // namespace assay::runner
