#include "checks/common/chart_data.hpp"

namespace assay::checks {
namespace {

constexpr std::size_t k_top_shown = 5;
constexpr std::size_t k_prompt_bytes = 600;
/// Besides the divergences, positions that moved by this much keep their likeliest tokens.
constexpr double k_notable_shift = 0.02;

Json rounded(double value) {
  return parse_number(fmt::format("{:.3g}", value));
}

Json top_of(const Step& step) {
  Json list = Json::array();
  for (std::size_t i = 0; i < std::min(k_top_shown, step.top.size()); ++i) {
    list.push(Json::array({step.top[i].text, rounded(step.top[i].logprob)}));
  }
  return list;
}

Json position_json(const Position& position) {
  Json json = Json::object({{"index", position.index},
                            {"base", position.base.chosen.text},
                            {"new", position.other.chosen.text},
                            {"shift", position.shift ? rounded(*position.shift) : Json()}});
  if (position.flipped || position.shift > k_notable_shift) {
    json.set("flipped", position.flipped)
        .set("base_top", top_of(position.base))
        .set("new_top", top_of(position.other));
  }
  return json;
}

} // namespace

Json chart_data(const std::vector<Trace>& traces, const std::string& base, const std::string& other) {
  Json list = Json::array();
  for (const Trace& trace : traces) {
    std::vector<Json> positions;
    std::ranges::transform(trace.positions, std::back_inserter(positions), position_json);
    const auto text_of = [](const Reply& reply) { return reply.ok() ? reply.output() : reply.trouble(); };
    list.push(Json::object({{"prompt", head(trace.prompt.text(), k_prompt_bytes)},
                            {"base_text", text_of(trace.base)},
                            {"new_text", text_of(trace.other)},
                            {"positions", positions}}));
  }
  return Json::object({{"kind", "outputs"}, {"base", base}, {"new", other}, {"traces", list}});
}

Json chart_data(const std::string& title, const std::vector<image::Picture>& pictures,
                const std::string& answer, const Json& boxes) {
  Json drawn = Json::array();
  for (const image::Picture& picture : pictures) {
    if (picture.file.empty()) {
      drawn.push(to_json(picture));
    }
  }
  return Json::object(
      {{"kind", "images"}, {"title", title}, {"pictures", drawn}, {"answer", answer}, {"boxes", boxes}});
}

} // namespace assay::checks
