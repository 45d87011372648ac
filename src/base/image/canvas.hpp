#pragma once

#include "base/image/picture.hpp"

namespace assay::image {

/// An RGB image that starts white. Drawing is clipped to its edges.
class Canvas {
public:
  Canvas(int width, int height);

  void draw(const Mark& mark);
  std::string png() const;

private:
  void blend(int x, int y, int colour, int opacity);
  void write(const Mark& mark);

  int m_width;
  int m_height;
  std::vector<unsigned char> m_pixels;
};

} // namespace assay::image
