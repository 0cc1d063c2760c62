set(packages "${PROJECT_SOURCE_DIR}/scripts/lib/conda-packages.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${packages}")
file(STRINGS "${packages}" pin REGEX "^pytorch")
string(REGEX MATCH "[0-9]+\\.[0-9]+" pinned_release "${pin}")

add_executable(opfuzz_aten_rules acceptance.cc main.cc)
target_compile_definitions(opfuzz_aten_rules PRIVATE OPFUZZ_PINNED_TORCH="${pinned_release}")
target_compile_options(opfuzz_aten_rules PRIVATE -O1)
target_link_libraries(opfuzz_aten_rules PRIVATE opfuzz_properties opfuzz_backends opfuzz_torch)

# A sanitizer ends the process at faults of the library's, and slows thousands of calls.
if(NOT OPFUZZ_SANITIZE)
  add_test(NAME aten_rules COMMAND opfuzz_aten_rules)
  set_tests_properties(aten_rules PROPERTIES SKIP_RETURN_CODE 77)
endif()
