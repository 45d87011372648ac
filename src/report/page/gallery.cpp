#include "report/page/gallery.hpp"

#include "base/hash.hpp"
#include "checks/job.hpp"
#include "checks/vision/exercises.hpp"
#include "protocol/check_ids.hpp"

#include <cmath>

namespace assay::report {

namespace {

constexpr double k_mebibyte = 1 << 20;
constexpr std::size_t k_max_chart_bytes = std::size_t{16} << 20U;

} // namespace

Json with_pictures_encoded(Json chart) {
  Json images = Json::array();
  for (const auto& picture : from_json<std::vector<image::Picture>>(chart["pictures"])) {
    images.push(Json::object({{"width", picture.width},
                              {"height", picture.height},
                              {"png", base64(image::encode(picture).bytes)}}));
  }
  return chart.has("pictures") ? chart.set("pictures", images) : chart;
}

void Gallery::add(const RunData& run, const std::string& host) {
  for (const Judged& judged : run.judged) {
    const Item& item = run.header.plan.items.at(judged.item);
    std::vector<std::string> label{host, item.name, item.step, judged.check};
    std::erase(label, "");
    const bool failed = std::ranges::count(judged.rows, Status::fail, &Row::status) > 0;
    if (judged.attested.empty() &&
        (failed || selects({"parity", "vision", check_id::k_image_tokens}, judged.check))) {
      checks::rejudge(
          run.header.plan, judged, [&](const std::string& key, const Probe&) { return run.observation(key); },
          [&](const Json& chart) { keep(Json(chart).set("label", join(label, ", "))); });
    }
  }
  for (const MemoryReading& reading : run.memory) {
    m_memory[std::string(trim(host + " " + reading.arm))].push(
        Json::array({std::round(100 * reading.at.count()) / 100,
                     std::round(static_cast<double>(reading.bytes) / k_mebibyte)}));
  }
}

Json Gallery::json() const {
  return Json::object(
      {{"exhibits", m_charts}, {"memory", to_json(m_memory)}, {"exhibits_left_out", m_left_out}});
}

void Gallery::keep(const Json& chart) {
  if (m_bytes > k_max_chart_bytes) {
    ++m_left_out;
    return;
  }
  const Json whole = with_pictures_encoded(chart);
  m_bytes += whole.dump().size();
  m_charts.push(whole);
}

} // namespace assay::report
