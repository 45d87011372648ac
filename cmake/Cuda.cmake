# The reference's CUDA back end: a library that the program loads if it is there. It is built where nvcc is found.

include(CheckLanguage)
if(NOT CMAKE_CUDA_HOST_COMPILER)
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
endif()
if(NOT APPLE)
  check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No nvcc was found, so the reference will run on the CPU alone")
  return()
endif()

# Other GPUs compile the portable form when they first run it.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 13 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/reference/cuda/*.cu)
add_library(assay_cuda MODULE ${sources})
target_include_directories(assay_cuda PRIVATE ${PROJECT_BINARY_DIR}/layers/model ${PROJECT_BINARY_DIR}/layers/reference)
target_compile_options(assay_cuda PRIVATE -O2 --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
target_link_libraries(assay_cuda PRIVATE CUDA::cuda_driver CUDA::cublas)
set_target_properties(assay_cuda PROPERTIES CUDA_STANDARD 20 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR} BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(assay assay_cuda)
install(TARGETS assay_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
