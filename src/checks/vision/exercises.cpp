#include "checks/vision/exercises.hpp"

#include "checks/common/chart_data.hpp"
#include "checks/vision/scoring.hpp"
#include "generate/schemas.hpp"

namespace assay::checks {

namespace {

Json of_type(const char* type) {
  return Json::object({{"type", type}});
}

Json short_text() {
  return of_type("string").set("maxLength", 24);
}

Json list_of(const Json& items, int least, int most) {
  return of_type("array").set("items", items).set("minItems", least).set("maxItems", most);
}

Exercise scene_exercise(stats::Random& random) {
  const Scene scene = draw_scene(random);
  Json objects = Json::array();
  for (const auto& [label, colour, place] : scene.objects) {
    objects.push(Json::object({{"label", label},
                               {"color", colour},
                               {"bbox", Json::array({place.left, place.top, place.right, place.bottom})}}));
  }
  const Json box = list_of(of_type("number"), 4, 4);
  return {
      R"(List every shape as JSON: {"image_bbox": the box of the whole image, "objects": [{"label": the word above it, )"
      R"("color": one word, "bbox": its box}]}.)",
      {scene.picture},
      object_schema(Json::object(
          {{"image_bbox", box},
           {"objects", list_of(object_schema(Json::object(
                                   {{"label", short_text()}, {"color", short_text()}, {"bbox", box}})),
                               0, 9)}})),
      [scene](const Json& answer, std::string& note) {
        const SceneScore result = score_scene(scene, answer);
        note = result.dialect.empty() ? note : ", boxes read as " + result.dialect;
        return Scores{{"score.scene", result.score}};
      },
      Json::object({{"objects", objects}}),
      [scene](const Json& answer) { return score_scene(scene, answer).boxes; }};
}

Exercise text_exercise(stats::Random& random) {
  const FineText page = draw_fine_text(random);
  std::vector<std::string> codes;
  for (const auto& [size, own] : page.codes) {
    codes.insert(codes.end(), own.begin(), own.end());
  }
  return {
      R"(Transcribe every code that you can read, as JSON: {"codes": [...]}. Leave out those that you cannot.)",
      {page.picture},
      object_schema(Json::object({{"codes", list_of(short_text(), 0, 24)}})),
      [page](const Json& answer, std::string& /*note*/) {
        Scores scores;
        for (const auto& [size, score] : score_fine_text(page, answer)) {
          scores[fmt::format("score.text_{}px", size)] = score;
        }
        return scores;
      },
      Json::object({{"codes", codes}})};
}

Exercise invoice_exercise(stats::Random& random) {
  const Invoice invoice = draw_invoice(random);
  Json items = Json::array();
  for (const auto& [name, quantity, cents] : invoice.lines) {
    items.push(Json::object({{"name", name}, {"quantity", quantity}, {"price", cents / 100.0}}));
  }
  const Json line = object_schema(
      Json::object({{"name", short_text()}, {"quantity", of_type("integer")}, {"price", of_type("number")}}));
  return {
      R"(Extract the invoice as JSON: {"number": ..., "items": [{"name": ..., "quantity": ..., "price": the unit price}], "total": ...}.)",
      {invoice.picture},
      object_schema(Json::object(
          {{"number", short_text()}, {"items", list_of(line, 0, 8)}, {"total", of_type("number")}})),
      [invoice](const Json& answer, std::string& /*note*/) {
        return Scores{{"score.invoice", score_invoice(invoice, answer)}};
      },
      Json::object({{"number", invoice.number}, {"items", items}, {"total", invoice.total_cents / 100.0}})};
}

Exercise images_exercise(stats::Random& random) {
  const Invoice invoice = draw_invoice(random);
  const Chart chart = draw_chart(random);
  std::vector images{draw_scene(random).picture, chart.picture};
  const auto place = static_cast<int>(random.below(3));
  images.insert(images.begin() + place, invoice.picture);
  return {
      R"(Answer as JSON: {"invoice_image": which image is the invoice, 1, 2 or 3, "invoice_number": ..., )"
      R"("tallest_bar": its label, "tallest_value": ...}.)",
      images,
      object_schema(Json::object({{"invoice_image", of_type("integer")},
                                  {"invoice_number", short_text()},
                                  {"tallest_bar", short_text()},
                                  {"tallest_value", of_type("number")}})),
      [=](const Json& answer, std::string& /*note*/) {
        return Scores{{"score.images", score_images(invoice, chart, place + 1, answer)}};
      },
      Json::object({{"invoice_image", place + 1},
                    {"invoice_number", invoice.number},
                    {"tallest_bar", chart.tallest},
                    {"tallest_value", chart.highest}})};
}

} // namespace

Json Exercise::picture_with(const std::string& title, const std::string& reply) const {
  return chart_data(fmt::format("{}: {:.2f}", title, mean_score(json_in(reply))), images, reply,
                    boxes ? Json::object({{"truth", boxes(solution)}, {"answer", boxes(json_in(reply))}})
                          : Json());
}

double Exercise::mean_score(const Json& answer) const {
  std::string note;
  const Scores scores = score(answer, note);
  double sum = 0;
  for (const auto& [name, value] : scores) {
    sum += value;
  }
  return sum / static_cast<double>(scores.size());
}

Exercise exercise_named(std::string_view name, stats::Random& random) {
  constexpr std::array makers{scene_exercise, text_exercise, invoice_exercise, images_exercise};
  const auto* found = std::ranges::find(k_exercise_names, name);
  if (found == k_exercise_names.end()) {
    throw Error("no vision task is called {}", in_quotes(name));
  }
  return makers.at(found - k_exercise_names.begin())(random);
}

} // namespace assay::checks
