#include "oracle/finding.hpp"

namespace assay {

Finding Finding::with_signature(std::vector<std::string> words) && {
  signature = std::move(words);
  return std::move(*this);
}

Finding Finding::with_data(Json figures) && {
  data = std::move(figures);
  return std::move(*this);
}

Finding Finding::as_refusal() && {
  refused = true;
  return std::move(*this);
}

Finding passed(std::string summary, Json data) {
  return {.summary = std::move(summary), .data = std::move(data)};
}

Finding skipped(std::string reason, std::string summary) {
  return {.status = Status::skip, .reason = std::move(reason), .summary = std::move(summary)};
}

Finding unproven(std::string reason, std::string summary) {
  Finding finding = skipped(std::move(reason), std::move(summary));
  finding.replies_correct = true;
  return finding;
}

Finding failed(std::string reason, std::string expected, std::string seen, std::string cause,
               Confirmation confirmation) {
  return {.status = Status::fail,
          .reason = std::move(reason),
          .summary = fmt::format("expected {}; saw {}", expected, seen),
          .failure = {std::move(expected), std::move(seen), std::move(cause)},
          .confirmation = confirmation};
}

void require(const Finding& finding) {
  if (finding.fails()) {
    throw Finding(finding);
  }
}

} // namespace assay
