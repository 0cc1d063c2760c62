# This builds by itself, so it can be copied to start an extension. See README.md.
cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

add_library(example MODULE rms_norm.cc)
target_compile_features(example PRIVATE cxx_std_20)

if(PROJECT_IS_TOP_LEVEL)
  # find_package(Torch) works too, but for a CUDA build of PyTorch it demands the CUDA toolkit.
  find_path(TORCH_HEADERS ATen/core/Tensor.h REQUIRED)
  find_library(TORCH_CPU torch_cpu REQUIRED)
  find_library(TORCH_C10 c10 REQUIRED)
  target_include_directories(example SYSTEM PRIVATE "${TORCH_HEADERS}")
  target_link_libraries(example PRIVATE "${TORCH_CPU}" "${TORCH_C10}")
else()
  target_link_libraries(example PRIVATE opfuzz_libtorch)
  set_target_properties(example PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
endif()
