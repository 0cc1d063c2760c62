# These never take opfuzz_options: plain Python has to load them, and a sanitizer would stop at the
# faults that opfuzz is meant to find.
add_library(planted_kernels OBJECT kernels.cc)
set_target_properties(planted_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(planted_kernels PRIVATE -O1)
target_link_libraries(planted_kernels PUBLIC opfuzz_libtorch)

function(add_planted_library name faults)
  add_library(${name} MODULE faults.cc)
  target_compile_definitions(${name} PRIVATE PLANTED_FAULTS=${faults})
  target_link_libraries(${name} PRIVATE planted_kernels)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

add_planted_library(planted true)
add_planted_library(planted_twin false)
