# One small library, built in each way that coverage tells apart, for tests/unit/coverage_test.cc.
add_library(covered_libraries INTERFACE)
target_compile_definitions(covered_libraries INTERFACE
  OPFUZZ_COVERED_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(covered_libraries INTERFACE ${CMAKE_DL_LIBS})

# Breakpoints, and the assembly that tries them, are for x86-64.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

function(add_covered_library name)
  add_library(covered_${name} MODULE covered.cc)
  target_compile_options(covered_${name} PRIVATE -O2 -fcf-protection ${ARGN})
  add_dependencies(covered_libraries covered_${name})
endfunction()

add_covered_library(plain)
add_covered_library(trace_pc -fsanitize-coverage=trace-pc)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_covered_library(counters -fsanitize=fuzzer-no-link)
  add_covered_library(guards -fsanitize-coverage=trace-pc-guard,trace-cmp)
endif()
