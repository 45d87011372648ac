#include "checks/common/expectations.hpp"
#include "checks/vision/scoring.hpp"
#include "support.hpp"

namespace assay::checks {

namespace {

stats::Random seeded(int seed = 1) {
  return {static_cast<std::uint64_t>(seed), "test"};
}

std::vector<Json> objects_of(const Scene& scene, const char* key, double x_scale, double y_scale,
                             bool y_first) {
  std::vector<Json> objects;
  for (const auto& [label, colour, box] : scene.objects) {
    std::vector corners{box.left * x_scale, box.top * y_scale, box.right * x_scale, box.bottom * y_scale};
    corners = y_first ? std::vector{corners[1], corners[0], corners[3], corners[2]} : corners;
    objects.push_back(Json::object({{"label", lower(label)}, {"color", colour}, {key, corners}}));
  }
  return objects;
}

TEST(Scene, BoxesScoreInAnyDialect) {
  for (int seed = 0; seed < 20; ++seed) {
    stats::Random random = seeded(seed);
    const Scene scene = draw_scene(random);
    EXPECT_NEAR(score_scene(scene, objects_of(scene, "bbox", 1, 1, false)).score, 1, 1e-9);
    EXPECT_NEAR(score_scene(scene, objects_of(scene, "bbox_2d", 1 / 1920.0, 1 / 1080.0, false)).score, 1,
                1e-9);
    EXPECT_EQ(score_scene(scene, objects_of(scene, "box_2d", 1 / 1.92, 1 / 1.08, true)).dialect,
              "0-1000 yxyx");
    const Json own = Json::object({{"image_bbox", std::vector{0.0, 0.0, 2496.0, 1404.0}},
                                   {"objects", objects_of(scene, "bbox", 1.3, 1.3, false)}});
    EXPECT_NEAR(score_scene(scene, own).score, 1, 1e-9);
  }
}

TEST(Scene, MissingAndInventedObjectsCost) {
  stats::Random random = seeded();
  const Scene scene = draw_scene(random);
  std::vector<Json> objects = objects_of(scene, "bbox", 1, 1, false);
  objects.resize(3);
  EXPECT_NEAR(score_scene(scene, objects).score, 3.0 / 6, 1e-9);
  objects.insert(objects.end(), {objects[0], Json::object({{"label", "UNICORN"}})});
  EXPECT_NEAR(score_scene(scene, objects).score, 3.0 / 8, 1e-9);
  EXPECT_EQ(score_scene(scene, json_in("I see shapes.")).score, 0);
}

TEST(FineText, ScoresEachSizeAndChargesForInventions) {
  stats::Random random = seeded();
  const FineText page = draw_fine_text(random);
  std::vector<std::string> codes = page.codes.at(22);
  codes.push_back(" " + lower(page.codes.at(9)[0]));
  EXPECT_EQ(score_fine_text(page, codes),
            (std::map<int, double>{{22, 1}, {16, 0}, {12, 0}, {9, 0.25}, {7, 0}}));
  codes.resize(10, "AAA-0000-AA00");
  EXPECT_EQ(score_fine_text(page, codes).at(22), 0.8);
}

TEST(Invoice, FieldsMatchByPlace) {
  stats::Random random = seeded();
  const Invoice invoice = draw_invoice(random);
  Json items;
  for (const auto& [name, quantity, cents] : invoice.lines) {
    items.push(Json::object(
        {{"name", name}, {"quantity", quantity}, {"price", fmt::format("${:.2f}", cents / 100.0)}}));
  }
  Json answer =
      Json::object({{"number", invoice.number}, {"items", items}, {"total", invoice.total_cents / 100.0}});
  EXPECT_EQ(score_invoice(invoice, json_in("```json\n" + answer.dump() + "\n```")), 1);
  EXPECT_EQ(score_invoice(invoice, answer.set("number", invoice.number + "0")), 16.0 / 17);
  EXPECT_EQ(score_invoice(invoice, answer.set("items", items.push(items.at(0)))), 16.0 / 20);

  const Chart chart = draw_chart(random);
  const Json several = Json::object({{"invoice_image", 2},
                                     {"invoice_number", invoice.number},
                                     {"tallest_bar", chart.tallest},
                                     {"tallest_value", 10 * chart.highest}});
  EXPECT_EQ(score_images(invoice, chart, 2, several), 0.75);
}

TEST(Pictures, OneSeedGivesOneImage) {
  const auto bytes = [](int seed) {
    stats::Random random = seeded(seed);
    return image::encode(from_json<image::Picture>(to_json(draw_chart(random).picture))).bytes;
  };
  EXPECT_TRUE(bytes(1).starts_with("\x89PNG"));
  EXPECT_EQ(bytes(1), bytes(1));
  EXPECT_NE(bytes(1), bytes(2));
}

TEST(Refusal, IsToldFromAnAnswer) {
  for (const char* text : {"I can't see the image.", "Sorry, I am unable to view pictures",
                           "I cannot directly analyze it", "No image was provided."}) {
    EXPECT_TRUE(is_refusal(text)) << text;
  }
  for (const char* text :
       {"I can see a red field.", "I can't help but notice the red.", "A sign that says: cannot see"}) {
    EXPECT_FALSE(is_refusal(text)) << text;
  }
}

} // namespace

} // namespace assay::checks
