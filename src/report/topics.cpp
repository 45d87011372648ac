#include "report/topics.hpp"

#include "config/plan.hpp"
#include "protocol/check_ids.hpp"

#include <fmt/format.h>

namespace assay::report {

namespace {

struct Area {
  std::string_view selector; ///< A check's id, or a group.
  Topic topic;
  const char* words;
};

/// The first row that matches is used, so a check comes before its group.
constexpr auto k_areas = std::to_array<Area>({
    {"parity", Topic::answers, "answers"},
    {"reference", Topic::answers, "accuracy"},
    {"traffic.answers", Topic::answers, "answers to your requests"},
    {"vision.parity", Topic::answers, "answers about images"},
    {"vision.score", Topic::answers, "the scored image tasks"},
    {"embeddings.parity", Topic::answers, "embedding vectors"},

    {"speed.prefill", Topic::speed, "reading a prompt"},
    {"speed.decode", Topic::speed, "decoding"},
    {"speed.ttft", Topic::speed, "starting a reply"},
    {"speed.throughput", Topic::speed, "serving several streams"},
    {"speed.depth", Topic::speed, "decoding deep in the context"},
    {"speed.context", Topic::speed, "reading a long context"},
    {"speed.late", Topic::speed, "decoding late in a long reply"},
    {"speed.turn", Topic::speed, "starting a long conversation's next turn"},
    {"speed.streams", Topic::speed, "decoding with every slot busy"},
    {"speed.stall", Topic::speed, "streaming beside a long prompt"},
    {"speed.load", Topic::speed, "loading"},
    {"speed", Topic::speed, "speed"},
    {"speculation.acceptance", Topic::speed, "the acceptance of drafts"},

    {"memory", Topic::memory, "memory use"},
    {"soak.memory", Topic::memory, "memory use over time"},
    {"identity.placement", Topic::memory, "the use of the GPU"},

    {"api.status", Topic::behaviour, "error statuses"},
    {"api.usage", Topic::behaviour, "token counts and limits"},
    {"api.timings", Topic::behaviour, "reported timings"},
    {"api.logprobs", Topic::behaviour, "log-probabilities"},
    {"api.stream", Topic::behaviour, "streaming"},
    {"api.stop", Topic::behaviour, "stop strings"},
    {"api.flush", Topic::behaviour, "stop strings"},
    {"api.utf8", Topic::behaviour, "the text of replies"},
    {"api.text", Topic::behaviour, "the text of replies"},
    {"api.history", Topic::behaviour, "conversation history"},
    {"api.latency", Topic::behaviour, "response times"},
    {"api.format", Topic::behaviour, "the format of replies"},
    {"api.events", Topic::behaviour, "the format of replies"},
    {"api.invariants", Topic::behaviour, "the format of replies"},
    {"api", Topic::behaviour, "the handling of requests"},
    {"batch", Topic::behaviour, "concurrent requests"},
    {"boundary", Topic::behaviour, "prompts of certain lengths"},
    {"cache", Topic::behaviour, "the prompt cache"},
    {"cancel", Topic::behaviour, "cancelled requests"},
    {"command", Topic::behaviour, "your command"},
    {"embeddings", Topic::behaviour, "embeddings"},
    {"identity.start", Topic::behaviour, "starting up"},
    {"identity", Topic::behaviour, "the build's identity"},
    {"log", Topic::behaviour, "the engine's log"},
    {"options", Topic::behaviour, "options"},
    {"plan", Topic::behaviour, "the plan's own steps"},
    {"reasoning", Topic::behaviour, "reasoning"},
    {"request", Topic::behaviour, "your request"},
    {"soak", Topic::behaviour, "long runs"},
    {"speculation", Topic::behaviour, "speculative decoding"},
    {"structured", Topic::behaviour, "structured output"},
    {"template", Topic::behaviour, "the chat template"},
    {"tokens", Topic::behaviour, "tokenizing"},
    {"tools", Topic::behaviour, "tool calls"},
    {"traffic.prompts", Topic::behaviour, "the prompts made of your requests"},
    {"traffic.cache", Topic::behaviour, "the caching of your conversations"},
    {"traffic", Topic::behaviour, "replies to your requests"},
    {"vision", Topic::behaviour, "images"},
});

const Area* find_area(const Row& row) {
  const auto* found = std::ranges::find_if(k_areas, [&](const Area& area) {
    return area.selector == row.id || area.selector == group_of(row.id);
  });
  return found == k_areas.end() ? nullptr : found;
}

} // namespace

Topic topic_of(const Row& row) {
  // The case of one of `tune`'s guards ends with what it guards.
  if (row.id == check_id::k_tune_guard && row.case_name.ends_with(", parity")) {
    return Topic::answers;
  }
  if (row.id == check_id::k_tune_guard && row.case_name.ends_with(", memory")) {
    return Topic::memory;
  }
  const Area* area = find_area(row);
  return area == nullptr ? Topic::behaviour : area->topic;
}

std::string area_of(const Row& row) {
  const Area* area = find_area(row);
  return area == nullptr ? row.id : area->words;
}

std::string in_a_list(std::vector<std::string> items, std::size_t most) {
  if (items.size() > most + 1) {
    const std::size_t more = items.size() - most;
    items.resize(most);
    items.push_back(fmt::format("{} more", more));
  }
  if (items.size() < 2) {
    return join(items, "");
  }
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

void add_phrase(std::vector<std::string>& phrases, const std::string& phrase) {
  if (!phrase.empty() && !has(phrases, phrase)) {
    phrases.push_back(phrase);
  }
}

} // namespace assay::report
