#pragma once

// Draws images from a seed, each with the facts that a right answer must state.

#include "base/image/picture.hpp"
#include "base/stats/random.hpp"

namespace assay::checks {

struct Colour {
  const char* name;
  int rgb;
};

extern const std::array<Colour, 6> k_colours;

image::Picture solid_picture(const Colour& colour);

/// Draws a picture of which only the size matters. No two are alike.
image::Picture grid_picture(stats::Random& random, int width, int height);

/// Draws a picture whose contrast overflows a vision tower that sums in 16 bits.
image::Picture checkerboard_picture();

struct Scene {
  struct Object {
    std::string label;
    std::string colour;
    image::Box box;
  };
  image::Picture picture;
  std::vector<Object> objects;
};

Scene draw_scene(stats::Random& random);

struct FineText {
  image::Picture picture;
  std::map<int, std::vector<std::string>> codes; ///< The key is the font size in pixels.
};

constexpr std::array k_type_sizes{22, 16, 12, 9, 7};

FineText draw_fine_text(stats::Random& random);

struct Invoice {
  struct Line {
    std::string name;
    int quantity = 0;
    int cents = 0;
  };
  image::Picture picture;
  std::string number;
  std::vector<Line> lines;
  int total_cents = 0;
};

Invoice draw_invoice(stats::Random& random);

struct Chart {
  image::Picture picture;
  std::string tallest;
  int highest = 0;
};

Chart draw_chart(stats::Random& random);

} // namespace assay::checks
