// Short ways to write cases and signatures, and to look at them.
#pragma once

#include <functional>
#include <ostream>

#include <gtest/gtest.h>

#include "generators/case_file.h"
#include "generators/text.h"

namespace opfuzz {

// `pattern` repeats to fill the shape.
Tensor tensor_of(const Dims& shape, const std::vector<double>& pattern,
                 DType dtype = DType::float32);
// 1, 2, 3, ...
Tensor ramp(const Dims& shape, DType dtype = DType::float32);
std::vector<double> reals(const Array& values);

// A case of test::op, whose arguments are called self and other.
Case case_of(std::vector<Tensor> tensors);
Signature tensors_signature(size_t count);
Argument integer_argument(const std::string& name, int64_t value);
// One parameter of each type, with lists, defaults and optional ones among them.
const Signature& wide_signature();

// Whether `action` throws an InputError that starts with `start` and has `words` in it.
testing::AssertionResult is_refused(const std::function<void()>& action, std::string_view start,
                                    std::string_view words);

inline void PrintTo(const Case& input, std::ostream* out) { *out << '\n' << write_case(input); }

}  // namespace opfuzz
