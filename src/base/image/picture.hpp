#pragma once

#include "base/record.hpp"

namespace assay::image {

/// Coordinates are in pixels from the top left.
struct Box {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};
ASSAY_RECORD(Box, left, top, right, bottom)

enum class Form { rectangle, ellipse, text, checkerboard, grid };
ASSAY_NAMES(Form, "rectangle", "ellipse", "text", "checkerboard", "grid")

/// One shape or piece of text to draw. Text starts at the box's top left.
struct Mark {
  Form form = Form::rectangle;
  Box box;
  int colour = 0; ///< 0xRRGGBB.
  int size = 0;   ///< The font size, or the cell size of a grid or checkerboard.
  std::string text;
};
ASSAY_RECORD(Mark, form, box, colour, size, text)

/// Describes an image: either a user's file, or marks on white, which render identically on every machine.
struct Picture {
  std::string file;
  std::string sha256; ///< The file's digest when the plan was read.
  int width = 0;
  int height = 0;
  std::vector<Mark> marks;
};
ASSAY_RECORD(Picture, file, sha256, width, height, marks)

/// Throws UsageError unless the file is a PNG, JPEG, GIF or WebP of at most 32 MiB.
Picture picture_in(const std::string& file);

struct Encoded {
  std::string media_type;
  std::string bytes;
};

/// Returns the picture as an image file's bytes. Throws UsageError if the user's file has changed.
Encoded encode(const Picture& picture);

} // namespace assay::image
