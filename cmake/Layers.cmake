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
  assay_compile_by_folder(assay_${name})
endfunction()

# assay_compile_by_folder(TARGET)
#
# Compiles each folder of the target as one translation unit, so that the headers are parsed and their templates
# instantiated once a folder. Private names must therefore be unique within a folder.
function(assay_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                                             UNITY_BUILD_RELOCATABLE ON)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
