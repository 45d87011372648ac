#include "base/image/canvas.hpp"

#include <ft2build.h>
#include FT_FREETYPE_H
#include <png.h>

#include <cmath>

namespace assay {
extern const std::string_view k_font;
}

namespace assay::image {

namespace {

constexpr int k_opaque = 255;

class Font {
public:
  Font() {
    if (FT_Init_FreeType(&m_library) != 0 ||
        FT_New_Memory_Face(m_library, reinterpret_cast<const FT_Byte*>(k_font.data()),
                           static_cast<FT_Long>(k_font.size()), 0, &m_face) != 0) {
      throw Error("the built-in font does not load");
    }
  }
  Font(const Font&) = delete;
  Font& operator=(const Font&) = delete;
  ~Font() { FT_Done_FreeType(m_library); }

  /// Hinting is off because it differs between builds of FreeType.
  FT_GlyphSlot glyph(unsigned char character, int size) {
    FT_Set_Pixel_Sizes(m_face, 0, size);
    FT_Load_Char(m_face, character, FT_LOAD_RENDER | FT_LOAD_NO_HINTING);
    return m_face->glyph;
  }

private:
  FT_Library m_library = nullptr;
  FT_Face m_face = nullptr;
};

bool covers(const Mark& mark, int x, int y) {
  const Box& box = mark.box;
  switch (mark.form) {
  case Form::ellipse:
    return std::hypot(((2.0 * x) + 1 - box.left - box.right) / (box.right - box.left),
                      ((2.0 * y) + 1 - box.top - box.bottom) / (box.bottom - box.top)) <= 1;
  case Form::checkerboard:
    return ((x / mark.size) + (y / mark.size)) % 2 == 0;
  case Form::grid:
    return x % mark.size == 0 || y % mark.size == 0;
  default:
    return true;
  }
}

} // namespace

Canvas::Canvas(int width, int height)
    : m_width(width), m_height(height), m_pixels(std::size_t{3} * width * height, k_opaque) {}

void Canvas::blend(int x, int y, int colour, int opacity) {
  if (x < 0 || y < 0 || x >= m_width || y >= m_height) {
    return;
  }
  for (int channel = 0; channel < 3; ++channel) {
    unsigned char& value = m_pixels[(std::size_t{3} * ((y * m_width) + x)) + channel];
    const int ink = (colour >> (16 - (8 * channel))) & 0xff;
    value = ((ink * opacity) + (value * (k_opaque - opacity))) / k_opaque;
  }
}

void Canvas::write(const Mark& mark) {
  static Font font;
  int pen = mark.box.left;
  for (const unsigned char character : mark.text) {
    const auto* glyph = font.glyph(character, mark.size);
    const FT_Bitmap& bitmap = glyph->bitmap;
    for (int row = 0; std::cmp_less(row, bitmap.rows); ++row) {
      for (int column = 0; std::cmp_less(column, bitmap.width); ++column) {
        blend(pen + glyph->bitmap_left + column, mark.box.top + mark.size - glyph->bitmap_top + row,
              mark.colour, bitmap.buffer[(row * bitmap.pitch) + column]);
      }
    }
    pen += static_cast<int>((glyph->advance.x + 63) / 64);
  }
}

void Canvas::draw(const Mark& mark) {
  if (mark.form == Form::text) {
    write(mark);
    return;
  }
  for (int y = mark.box.top; y < mark.box.bottom; ++y) {
    for (int x = mark.box.left; x < mark.box.right; ++x) {
      if (covers(mark, x, y)) {
        blend(x, y, mark.colour, k_opaque);
      }
    }
  }
}

std::string Canvas::png() const {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(m_width),
                  .height = static_cast<png_uint_32>(m_height),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, m_pixels.data(), 0, nullptr) == 0) {
    throw Error("cannot encode an image: {}", static_cast<const char*>(image.message));
  }
  return bytes.substr(0, size);
}

} // namespace assay::image
