#include "checks/vision/drawings.hpp"

namespace assay::checks {

using image::Box;
using image::Form;
using image::Mark;
using image::Picture;

namespace {

int between(stats::Random& random, int least, int most) {
  return least + static_cast<int>(random.below(most - least + 1));
}

/// Picks `count` of the words, each at most once.
std::vector<std::string> some_of(stats::Random& random, std::string_view words, std::size_t count) {
  std::vector<std::string> chosen = split(words, ' ');
  random.shuffle(chosen);
  chosen.resize(count);
  return chosen;
}

/// `A` stands for a letter and `9` for a digit. Those that are easily taken for one another are left out.
std::string code_like(stats::Random& random, std::string_view form) {
  std::string code;
  for (const char c : form) {
    code += c == 'A' ? random.pick(std::string_view("ACDEFHJKLMNPRTUWXY"))
                     : (c == '9' ? random.pick(std::string_view("234679")) : c);
  }
  return code;
}

Mark text_at(int left, int top, int size, std::string text) {
  return {.form = Form::text, .box = {left, top}, .size = size, .text = std::move(text)};
}

std::string money(int cents) {
  return fmt::format("{}.{:02}", cents / 100, cents % 100);
}

} // namespace

const std::array<Colour, 6> k_colours{{{"red", 0xe01010},
                                       {"green", 0x10a020},
                                       {"blue", 0x1030e0},
                                       {"yellow", 0xf5d800},
                                       {"purple", 0x8020a0},
                                       {"orange", 0xff8000}}};

Picture solid_picture(const Colour& colour) {
  constexpr int side = 224;
  return {.width = side, .height = side, .marks = {{.box = {0, 0, side, side}, .colour = colour.rgb}}};
}

Picture grid_picture(stats::Random& random, int width, int height) {
  const Box whole{0, 0, width, height};
  return {.width = width,
          .height = height,
          .marks = {{.box = whole, .colour = between(random, 0, 0xffffff)},
                    {.form = Form::grid, .box = whole, .size = 64}}};
}

Picture checkerboard_picture() {
  return {.width = 1350,
          .height = 1800,
          .marks = {{.form = Form::checkerboard, .box = {0, 0, 1350, 1800}, .size = 56}}};
}

Scene draw_scene(stats::Random& random) {
  constexpr int cell_width = 640;
  constexpr int cell_height = 540;
  Scene scene{.picture = {.width = 3 * cell_width, .height = 2 * cell_height}};
  std::vector<Colour> colours(k_colours.begin(), k_colours.end());
  random.shuffle(colours);
  const auto labels = some_of(
      random, "ANVIL BADGER CANOE DAHLIA EMBER FJORD GECKO HARP JUNIPER KELP LANTERN MARLIN", colours.size());
  for (int i = 0; i < std::ssize(colours); ++i) {
    const int width = between(random, 200, 370);
    const int height = between(random, 180, 340);
    const int left = (i % 3 * cell_width) + between(random, 30, cell_width - width - 30);
    const int top = (i / 3 * cell_height) + between(random, 60, cell_height - height - 30);
    const Box box{left, top, left + width, top + height};
    scene.objects.push_back({labels[i], colours[i].name, box});
    scene.picture.marks.push_back({.form = random.below(2) == 0 ? Form::rectangle : Form::ellipse,
                                   .box = box,
                                   .colour = colours[i].rgb});
    scene.picture.marks.push_back(text_at(left, top - 34, 22, labels[i]));
  }
  return scene;
}

FineText draw_fine_text(stats::Random& random) {
  constexpr int side = 1568;
  FineText page{.picture = {.width = side, .height = side}};
  int top = 120;
  for (const int size : k_type_sizes) {
    for (int column = 0; column < 4; ++column) {
      const std::string& code = page.codes[size].emplace_back(code_like(random, "AAA-9999-AA99"));
      page.picture.marks.push_back(text_at(90 + (360 * column), top + between(random, 0, 80), size, code));
    }
    top += 280;
  }
  return page;
}

Invoice draw_invoice(stats::Random& random) {
  constexpr int side = 1568;
  constexpr int size = 22;
  Invoice invoice{.picture = {.width = side, .height = side}, .number = code_like(random, "AA-99999")};
  std::vector<Mark>& marks = invoice.picture.marks;
  const auto row = [&](int top, std::string name, std::string quantity, std::string price) {
    marks.insert(marks.end(),
                 {text_at(140, top, size, std::move(name)), text_at(820, top, size, std::move(quantity)),
                  text_at(1140, top, size, std::move(price))});
  };
  marks.push_back(text_at(140, 120, 40, "INVOICE " + invoice.number));
  row(300, "Item", "Quantity", "Unit price");
  marks.push_back({.box = {140, 340, 1400, 342}});
  int top = 380;
  for (const std::string& name :
       some_of(random, "Bracket Gasket Hinge Lantern Mallet Pulley Ratchet Spindle Trowel Washer", 5)) {
    const Invoice::Line& line =
        invoice.lines.emplace_back(Invoice::Line{name, between(random, 2, 19), between(random, 150, 9900)});
    invoice.total_cents += line.quantity * line.cents;
    row(top, name, std::to_string(line.quantity), money(line.cents));
    top += 70;
  }
  row(top + 40, "", "Total", money(invoice.total_cents));
  return invoice;
}

Chart draw_chart(stats::Random& random) {
  constexpr int baseline = 840;
  Chart chart{.picture = {.width = 1280, .height = 960}};
  std::vector<int> tens{2, 3, 5, 7, 8};
  random.shuffle(tens);
  int left = 120;
  for (const std::string& label : some_of(random, "North South East West Coast Inland Upland", tens.size())) {
    const int value = (10 * tens.back()) + between(random, 1, 8);
    tens.pop_back();
    chart.tallest = value > chart.highest ? label : chart.tallest;
    chart.highest = std::max(chart.highest, value);
    chart.picture.marks.insert(
        chart.picture.marks.end(),
        {{.box = {left, baseline - (8 * value), left + 140, baseline}, .colour = k_colours[2].rgb},
         text_at(left + 50, baseline - (8 * value) - 44, 28, std::to_string(value)),
         text_at(left + 20, baseline + 16, 28, label)});
    left += 220;
  }
  return chart;
}

} // namespace assay::checks
