#pragma once

#include "protocol/reply.hpp"

#include <memory>

namespace assay::reference {
class Reference;
}

namespace assay::runner {

/// Puts questions to the reference, and keeps the last model's files open between them.
class ReferenceScorer {
public:
  /// A model that cannot be read or is not known gets a refusal, and a device that cannot be had an error.
  /// Gives up at `deadline`. Throws Interrupted.
  Reply consult(const reference::Question& question, Instant deadline);

private:
  std::string m_path;
  std::shared_ptr<reference::Reference> m_model;
};

} // namespace assay::runner
