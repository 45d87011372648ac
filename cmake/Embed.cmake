# assay_embed(LAYER NAME FILES...)
#
# Compiles the files into the layer, one after another, as `extern const std::string_view assay::NAME`.
function(assay_embed layer name)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(hex "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} part HEX)
    string(APPEND hex ${part})
  endforeach()
  string(LENGTH ${hex} digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${hex})
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace assay { extern const std::string_view @name@("@bytes@", @size@); }
]])
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(assay_${layer} PRIVATE ${source})
endfunction()
