add_planted_pair(narrow narrow.cc)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_library(narrow_sancov_kernels OBJECT narrow.cc)
  set_target_properties(narrow_sancov_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(narrow_sancov_kernels PRIVATE -O1 -fsanitize=fuzzer-no-link)
  target_link_libraries(narrow_sancov_kernels PUBLIC opfuzz_libtorch)
  add_planted_library(narrow_sancov narrow_sancov_kernels true)
endif()
