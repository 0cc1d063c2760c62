target_sources(opfuzz_generators PRIVATE ../bounds.cc ../domain.cc ../matrices.cc ../rows.cc)
