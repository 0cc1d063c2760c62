target_sources(opfuzz_generators PRIVATE ../bounds.cc ../domain.cc ../matrices.cc ../rows.cc
  builder.cc draft.cc environment.cc lengths.cc lexer.cc lines.cc matcher.cc numbers.cc parser.cc
  plan.cc rule.cc schedule.cc solver.cc types.cc)
