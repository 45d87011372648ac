#pragma once

#include "base/record.hpp"

namespace assay::image {

/// In pixels, from the top left.
struct Box {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};
ASSAY_RECORD(Box, left, top, right, bottom)

enum class Form { rectangle, ellipse, text, checkerboard, grid };
ASSAY_NAMES(Form, "rectangle", "ellipse", "text", "checkerboard", "grid")

/// One thing drawn. Text starts at the box's top left.
struct Mark {
  Form form = Form::rectangle;
  Box box;
  int colour = 0; ///< 0xRRGGBB.
  int size = 0;   ///< Of the type, or of a cell.
  std::string text;
};
ASSAY_RECORD(Mark, form, box, colour, size, text)

/// An image as data: a file of the user's, or marks on white, which give the same pixels everywhere.
struct Picture {
  std::string file;
  std::string sha256; ///< Of the file when the plan was read.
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

/// Throws UsageError if its file has changed.
Encoded encode(const Picture& picture);

} // namespace assay::image
