#include "checks/vision/scoring.hpp"

#include <cmath>

namespace assay::checks {

namespace {

using Corners = std::array<double, 4>;

/// Returns the list under `key`, or the answer itself if it is one.
std::vector<Json> list_in(const Json& answer, std::string_view key) {
  return (answer.is_array() ? answer : answer[key]).items();
}

bool same_word(const Json& answer, std::string_view truth) {
  return upper(trim(answer.text())) == upper(truth);
}

bool is_near(const Json& answer, double truth, double tolerance) {
  const auto value = answer.is_string()
                         ? parse_number(trim(replace_all(replace_all(answer.text(), "$", ""), ",", "")))
                         : answer.number();
  return value && std::abs(*value - truth) <= tolerance;
}

Corners corners_of(const Json& object) {
  Json box = object;
  for (const char* key : {"bbox", "bbox_2d", "box_2d", "box"}) {
    box = object.has(key) ? object[key] : box;
  }
  Corners corners{};
  const std::array names{"x1", "y1", "x2", "y2"};
  for (std::size_t i = 0; i < corners.size(); ++i) {
    corners.at(i) = (box.is_array() ? box.at(i) : box[names.at(i)]).number().value_or(0);
  }
  return corners;
}

double intersection_over_union(const Corners& a, const image::Box& b) {
  const auto area = [](double width, double height) { return std::max(0.0, width) * std::max(0.0, height); };
  const double shared = area(std::min<double>(a[2], b.right) - std::max<double>(a[0], b.left),
                             std::min<double>(a[3], b.bottom) - std::max<double>(a[1], b.top));
  return shared / (area(a[2] - a[0], a[3] - a[1]) + area(b.right - b.left, b.bottom - b.top) - shared);
}

struct Frame {
  std::string name;
  double width;
  double height;
};

/// A model may answer in a frame of its own, which it shows by declaring it or by boxing the whole image.
std::vector<Frame> frames_of(const Scene& scene, const Json& answer) {
  std::vector<Frame> frames{{"pixels", 1.0 * scene.picture.width, 1.0 * scene.picture.height},
                            {"0-1000", 1000, 1000},
                            {"0-1", 1, 1}};
  if (const Json size = answer["ref_size"]; size.at(0).number() > 0 && size.at(1).number() > 0) {
    frames.push_back({"its declared frame", *size.at(0).number(), *size.at(1).number()});
  }
  if (const Corners whole = corners_of(Json::object({{"bbox", answer["image_bbox"]}}));
      whole[2] > 0 && whole[3] > 0) {
    frames.push_back({"its own frame", std::max(whole[2], whole[3]), std::min(whole[2], whole[3])});
  }
  return frames;
}

} // namespace

Json json_in(std::string_view reply) {
  const std::size_t begin = reply.find_first_of("{[");
  const std::size_t end = reply.find_last_of("}]");
  return begin < end && end != std::string_view::npos
             ? Json::parse(reply.substr(begin, end + 1 - begin)).value_or(Json())
             : Json();
}

SceneScore score_scene(const Scene& scene, const Json& answer) {
  const std::vector<Json> objects = list_in(answer, "objects");
  std::vector<std::pair<const Scene::Object*, Json>> matched;
  for (const Scene::Object& truth : scene.objects) {
    const auto found = std::ranges::find_if(
        objects, [&](const Json& object) { return same_word(object["label"], truth.label); });
    if (found != objects.end()) {
      matched.emplace_back(&truth, *found);
    }
  }
  const auto divisor = static_cast<double>(scene.objects.size() + objects.size() - matched.size());
  SceneScore best;
  for (const Frame& frame : frames_of(scene, answer)) {
    for (const bool y_first : {false, true}) {
      const auto in_pixels = [&](const Json& object) {
        const Corners given = corners_of(object);
        Corners box{};
        for (std::size_t i = 0; i < box.size(); ++i) {
          box.at(i) = given.at(y_first ? i ^ 1U : i) *
                      (i % 2 == 0 ? scene.picture.width / frame.width : scene.picture.height / frame.height);
        }
        return box;
      };
      double sum = 0;
      for (const auto& [truth, object] : matched) {
        const Json colour = object.has("color") ? object["color"] : object["colour"];
        sum += intersection_over_union(in_pixels(object), truth->box) *
               (same_word(colour, truth->colour) ? 1 : 0.5);
      }
      if (const double score = sum / divisor; score > best.score || best.boxes.is_null()) {
        best = {score, score > 0 ? frame.name + (y_first ? " yxyx" : " xyxy") : "", Json::array()};
        for (const Json& object : objects) {
          const Corners box = in_pixels(object);
          best.boxes.push(Json::object(
              {{"label", object["label"].text()}, {"box", std::vector(box.begin(), box.end())}}));
        }
      }
    }
  }
  return best;
}

std::map<int, double> score_fine_text(const FineText& page, const Json& answer) {
  std::vector<std::string> unmatched;
  std::ranges::transform(list_in(answer, "codes"), std::back_inserter(unmatched),
                         [](const Json& code) { return upper(trim(code.text())); });
  std::map<int, double> scores;
  for (const auto& [size, codes] : page.codes) {
    scores[size] = static_cast<double>(std::ranges::count_if(
        codes, [&](const std::string& code) { return std::erase(unmatched, code) > 0; }));
  }
  // An invented code belongs to no one size, so it counts against all of them.
  const double inventions = static_cast<double>(unmatched.size()) / static_cast<double>(scores.size());
  for (auto& [size, score] : scores) {
    score /= static_cast<double>(page.codes.at(size).size()) + inventions;
  }
  return scores;
}

double score_invoice(const Invoice& invoice, const Json& answer) {
  constexpr double half_a_cent = 0.005;
  constexpr std::size_t fields_a_line = 3;
  const std::vector<Json> items = answer["items"].items();
  double right = (same_word(answer["number"], invoice.number) ? 1 : 0) +
                 (is_near(answer["total"], invoice.total_cents / 100.0, half_a_cent) ? 1 : 0);
  std::size_t invented = items.size();
  for (const Invoice::Line& line : invoice.lines) {
    const auto item =
        std::ranges::find_if(items, [&](const Json& entry) { return same_word(entry["name"], line.name); });
    if (item != items.end()) {
      --invented;
      right += 1 + (is_near((*item)["quantity"], line.quantity, 0) ? 1 : 0) +
               (is_near((*item)["price"], line.cents / 100.0, half_a_cent) ? 1 : 0);
    }
  }
  return right / static_cast<double>(2 + (fields_a_line * (invoice.lines.size() + invented)));
}

double score_images(const Invoice& invoice, const Chart& chart, int invoice_image, const Json& answer) {
  const std::array right{
      is_near(answer["invoice_image"], invoice_image, 0), same_word(answer["invoice_number"], invoice.number),
      same_word(answer["tallest_bar"], chart.tallest), is_near(answer["tallest_value"], chart.highest, 0.5)};
  return static_cast<double>(std::ranges::count(right, true)) / right.size();
}

} // namespace assay::checks
