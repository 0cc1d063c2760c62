add_library(opfuzz_generators STATIC
  arguments.cc array.cc case.cc case_reader.cc case_writer.cc complexity.cc dims.cc dress.cc
  dtype.cc edit.cc
  features.cc generate.cc layout.cc mutate.cc number.cc packed.cc redress.cc
  shapes.cc shrink.cc shrink_shapes.cc
  shrink_values.cc signature.cc text.cc toml_file.cc values.cc view.cc)
target_link_libraries(opfuzz_generators PUBLIC opfuzz_options opfuzz_boost opfuzz_toml)
add_subdirectory(rules)
