# assay_layer(NAME [USES layers...] [LIBRARIES libraries...] [EXCLUDE pattern])
#
# Makes src/NAME a library. It can include only its own headers and those of the layers that it uses,
# because its include path is a folder that holds one link, to itself.
function(assay_layer name)
  cmake_parse_arguments(arg "" "EXCLUDE" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${name}/*.cpp)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
  endif()

  set(visible ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${visible})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${visible}/${name} SYMBOLIC)

  list(TRANSFORM arg_USES PREPEND assay_)
  add_library(assay_${name} STATIC ${sources})
  target_include_directories(assay_${name} PUBLIC ${visible})
  target_link_libraries(assay_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LIBRARIES})
  if(ASSAY_PRECOMPILE AND NOT name MATCHES "gate|reference")
    target_precompile_headers(assay_${name} PRIVATE
      <algorithm> <chrono> <filesystem> <functional> <map> <optional> <ranges> <set> <variant> <fmt/format.h>)
  endif()
endfunction()
