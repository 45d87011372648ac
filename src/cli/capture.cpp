#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "features/capture/proxy.hpp"

#include <iostream>

namespace assay::cli {

namespace {

constexpr int k_highest_port = 65'535;

int run_capture(const Arguments& arguments) {
  const auto url = http::parse_url(*arguments.get("URL"));
  if (!url || url->scheme != "http") {
    throw UsageError("{}: give the engine's URL with http://, such as http://localhost:8080",
                     in_quotes(*arguments.get("URL")));
  }
  const auto out = arguments.get("--out");
  if (!out) {
    throw UsageError("name the file for the requests with --out");
  }
  const std::vector<int> ports = counts_in(arguments, "--port", 0, k_highest_port);
  features::RequestWriter writer(*out);
  features::run_proxy(*url, ports.empty() ? 0 : ports.back(), writer, [&](int port) {
    std::cerr << fmt::format(
        "Point your client at http://127.0.0.1:{}{}, and press Ctrl-C when you are done.\n", port,
        printable(url->path));
  });
  print(arguments, "capture",
        Json::object({{"path", *out}, {"requests", writer.written()}, {"left_out", writer.left_out()}}),
        fmt::format("Kept {} in {}{}.\n", count_of(writer.written(), "request"), printable(*out),
                    writer.left_out() == 0
                        ? ""
                        : fmt::format(", and left out {} that were not plain JSON, or were too large",
                                      writer.left_out())));
  return 0;
}

} // namespace

Verb capture_verb() {
  return {"capture",
          "Stand between a client and its engine, and keep the requests",
          "  assay capture http://localhost:8080 --port 8081 --out requests.jsonl\n"
          "  assay compare 'old/llama-server -m model.gguf' 'new/llama-server -m model.gguf' --requests "
          "requests.jsonl",
          {{Kind::positional, "URL", "URL", "The engine"},
           {Kind::value, "--out", "FILE", "The requests are added to this file (required)"},
           {Kind::value, "--port", "N", "The loopback port to listen on (any that is free)"}},
          run_capture};
}

} // namespace assay::cli
