#include "engines/dialect.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::engine {

extern const Dialect k_llama_server;
extern const Dialect k_ollama;
extern const Dialect k_mlx_lm;
extern const Dialect k_openai;

namespace {

struct Entry {
  const Dialect* dialect;
  std::vector<std::string> other_names;
};

/// In the order of recognition. Every engine also answers as OpenAI, so that comes last.
const std::vector<Entry> k_dialects{
    {&k_llama_server, {"llama.cpp", "llama", "mlxcel"}},
    {&k_ollama, {}},
    {&k_mlx_lm, {"mlx", "mlx_lm"}},
    {&k_openai, {"vllm", "sglang", "lmstudio"}},
};

} // namespace

const Dialect* recognise(const Inquire& inquire) {
  const auto found =
      std::ranges::find_if(k_dialects, [&](const Entry& e) { return e.dialect->recognises(inquire); });
  return found == k_dialects.end() ? nullptr : found->dialect;
}

const Dialect& dialect_named(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& [dialect, other_names] : k_dialects) {
    if (dialect->name == lower(name) || has(other_names, lower(name))) {
      return *dialect;
    }
    names.emplace_back(dialect->name);
  }
  throw UsageError("no engine is called {}{}", in_quotes(name), suggestion(name, names));
}

} // namespace assay::engine
