#include "protocol/request.hpp"

namespace assay {

const std::vector<std::string>& documented_options(const Facts& facts, Route route) {
  static const std::vector<std::string> of_messages{"temperature", "top_p", "top_k", "stop"};
  static const std::vector<std::string> of_responses{"temperature", "top_p"};
  switch (route) {
  case Route::openai:
    return facts.openai_options;
  case Route::messages:
    return of_messages;
  case Route::responses:
    return of_responses;
  case Route::native:
  case Route::templated:
    break;
  }
  return facts.native_options;
}

} // namespace assay
