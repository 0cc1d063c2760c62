if(OPFUZZ_WITH_TORCH)
  add_executable(opfuzz_ceiling ceiling.cc)
  target_link_libraries(opfuzz_ceiling PRIVATE opfuzz_options opfuzz_libtorch)
endif()
