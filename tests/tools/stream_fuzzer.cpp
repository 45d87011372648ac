// This is libFuzzer's entry to all code that reads what a server sends: each engine's decoder, and the load
// generator's scanner.
//
// The first byte chooses the request, and the second the size of the pieces in which the rest arrives.
#include "engines/common/wire.hpp"
#include "engines/load/scanner.hpp"
#include "engines/table.hpp"

namespace {

using namespace assay;

void scan(std::string_view bytes, std::size_t piece) {
  engine::Scanner whole;
  engine::Scanner by_pieces;
  const int events = whole.feed(bytes) + whole.close();
  int counted = 0;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    counted += by_pieces.feed(bytes.substr(at, piece));
  }
  // Where the network cuts a stream must not change what is counted in it.
  if (counted + by_pieces.close() != events && !whole.is_garbled() && !by_pieces.is_garbled()) {
    std::abort();
  }
}

void read(unsigned choice, std::string_view body, std::size_t piece) {
  constexpr std::array actions{Action::generate, Action::generate, Action::tokenize, Action::embed};
  Request request{.action = actions.at(choice % 4),
                  .route = (choice & 4U) != 0 ? Route::openai : Route::native,
                  .input = (choice & 8U) != 0 ? chat_prompt("Hi") : Prompt{"Hi"},
                  .top_logprobs = 2,
                  .stream = (choice & 16U) != 0};
  http::Response response{.status = (choice & 32U) != 0 ? 500 : 200, .body = std::string(body)};
  for (std::size_t end = 0; end < body.size();) {
    end = std::min(end + piece, body.size());
    response.arrivals.push_back({end, Seconds(static_cast<double>(end))});
  }
  for (const engine::EngineKind* kind : engine::engine_kinds()) {
    const Reply reply = engine::read_reply(*kind, request, response);
    if (!Json::parse(to_json(reply).dump())) {
      std::abort();
    }
  }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size >= 2) {
    const std::string_view bytes(data + 2, size - 2);
    const std::size_t piece = 1 + static_cast<unsigned char>(data[1]);
    scan(bytes, piece);
    read(static_cast<unsigned char>(data[0]), bytes, piece);
  }
  return 0;
}
