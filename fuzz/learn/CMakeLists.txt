add_library(opfuzz_learn STATIC
  alter.cc draft.cc examples.cc feedback.cc grade.cc hints.cc ledger.cc lesson.cc mismatch.cc moves.cc pool.cc
  prepare.cc probe.cc sketch.cc supply.cc ties.cc widen_arguments.cc widen_shapes.cc widen_tensors.cc)
target_link_libraries(opfuzz_learn PUBLIC opfuzz_properties)
