# These never take opfuzz_options: plain Python has to load them, and a sanitizer would stop at the
# faults that opfuzz is meant to find.
function(add_planted_library name kernels faults)
  add_library(${name} MODULE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/faults.cc")
  target_compile_definitions(${name} PRIVATE PLANTED_FAULTS=${faults})
  target_link_libraries(${name} PRIVATE ${kernels})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

# libNAME.so and libNAME_twin.so, from sources that are compiled once.
function(add_planted_pair name)
  add_library(${name}_kernels OBJECT ${ARGN})
  set_target_properties(${name}_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name}_kernels PRIVATE -O1)
  target_link_libraries(${name}_kernels PUBLIC opfuzz_libtorch)
  add_planted_library(${name} ${name}_kernels true)
  add_planted_library(${name}_twin ${name}_kernels false)
endfunction()

add_planted_pair(planted kernels.cc)
add_planted_pair(elusive elusive.cc)
add_planted_pair(engine inference.cc inference_unchecked.cc)

file(GLOB numeric_sources CONFIGURE_DEPENDS numeric/*.cc)
add_planted_pair(numeric ${numeric_sources})

add_library(damage MODULE damage.cc)
target_compile_options(damage PRIVATE -O0)
target_link_libraries(damage PRIVATE opfuzz_libtorch)
set_target_properties(damage PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# A PrivateUse1 device, and operators that have kernels for it.
add_library(toy_device SHARED toy/runtime.cc toy/aten.cc)
target_compile_options(toy_device PRIVATE -O1 -Wno-inconsistent-missing-override)
target_link_libraries(toy_device PUBLIC opfuzz_libtorch)
set_target_properties(toy_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_planted_pair(toy toy/operators.cc)
target_link_libraries(toy_kernels PUBLIC toy_device)

if(TARGET opfuzz_python)
  add_library(bound MODULE python/bound.cc)
  set_target_properties(bound PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  target_compile_options(bound PRIVATE -O0)
  target_link_libraries(bound PRIVATE opfuzz_options opfuzz_bindings)
endif()
