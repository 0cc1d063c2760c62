# What knows PyTorch's conventions, but needs none of its headers.
file(GLOB repro_sources CONFIGURE_DEPENDS python_*.cc)
add_library(opfuzz_torch_conventions STATIC meta_refusal.cc ${repro_sources})
target_link_libraries(opfuzz_torch_conventions PUBLIC opfuzz_ops)
if(NOT OPFUZZ_WITH_TORCH)
  return()
endif()

set(tensor_header "${OPFUZZ_TORCH_ROOT}/include/ATen/core/TensorBody.h")
add_custom_command(OUTPUT method_table.inc
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/generate_methods.py" "${tensor_header}"
          method_table.inc
  DEPENDS generate_methods.py "${tensor_header}" VERBATIM)

add_library(opfuzz_torch STATIC
  allocator.cc backend.cc load.cc methods.cc schema.cc tensors.cc torch_operator.cc method_table.inc)
target_sources(opfuzz_torch PRIVATE autograd.cc device_queue.cc kernel_sets.cc refusal.cc result_reader.cc
  call_watch.cc through_python.cc warm_up.cc)
target_sources(opfuzz_torch PRIVATE
  loader/guarded_open.cc loader/link_errors.cc loader/python_stand_in.cc)
target_include_directories(opfuzz_torch PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_source_files_properties(backend.cc loader/guarded_open.cc loader/link_errors.cc PROPERTIES
  COMPILE_DEFINITIONS OPFUZZ_TORCH_VERSION="${OPFUZZ_TORCH_VERSION}")
# The table is wide and thin: optimising it harder only makes the build longer.
set_source_files_properties(methods.cc PROPERTIES COMPILE_OPTIONS "-O1;-g0")
target_link_libraries(opfuzz_torch
  PUBLIC opfuzz_torch_conventions PRIVATE opfuzz_libtorch ${CMAKE_DL_LIBS})
