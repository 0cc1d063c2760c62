#include "fuzz/learn/prepare.h"

#include "fuzz/learn/widen.h"
#include "generators/edit.h"

namespace opfuzz {
namespace {

// A product with a zero or a NaN does not show what it read past an end.
bool hides_an_overrun(Sketch example, const Examiner& examiner) {
  for (size_t t = 0; t < example.domains.size(); ++t) {
    if (is_inexact(example.input.tensors[t].dtype)) example.domains[t] = Domain{kFractions};
  }
  return examiner.is_unchecked && examiner.ask(example).is_unsafe();
}

// Every operator has its float32 kernel, and no value of the safe domains is lost in it.
void prefer_float32(Sketch& example, const Examiner& examiner) {
  if (example.input.tensors.empty() || example.input.tensors[0].dtype == DType::float32) return;
  Sketch other(with_dtype(example.input, example.input.tensors[0].dtype, DType::float32));
  if (examiner.ask(other).is_clean()) example = std::move(other);
}

// A scale of 0, or a count below 1, may keep a kernel from reading most of its arguments.
void prefer_ones(Sketch& example, const Examiner& examiner) {
  for (size_t p = 0; p < examiner.signature.size(); ++p) {
    const Parameter& parameter = examiner.signature[p];
    const auto* number = example.input.arguments[p].get<Number>();
    const bool is_count = parameter.type == Type::integer && parameter.role != Role::dimension;
    if (number == nullptr ||
        !(parameter.type == Type::floating || (is_count && as_integer(*number) < 1)))
      continue;
    Sketch other = example;
    other.input.arguments[p].items[0] = is_count ? Number(int64_t{1}) : Number(1.0);
    if (examiner.ask(other).is_clean()) example = std::move(other);
  }
}

// An optional tensor that the example leaves out mostly has the shape of another, or one of its
// sizes.
void add_optional_tensors(Sketch& example, const Examiner& examiner) {
  for (size_t p = 0; p < examiner.signature.size(); ++p) {
    const Parameter& parameter = examiner.signature[p];
    if (parameter.type != Type::tensor || parameter.is_list ||
        !example.input.arguments[p].is_none())
      continue;
    std::vector<Tensor> tensors;
    for (const Tensor& model : example.input.tensors) {
      for (const int64_t size : model.shape) tensors.push_back(reshaped(model, {size}));
      tensors.push_back(model);
    }
    for (Tensor& tensor : tensors) {
      Case input = example.input;
      input.arguments[p].items[0] = TensorId{input.tensors.size()};
      input.tensors.push_back(std::move(tensor));
      tidy(input);
      if (!examiner.ask(Sketch(input)).is_clean()) continue;
      example = Sketch(input);
      break;
    }
  }
}

// The example may have none of the batch dimensions that the operator takes.
void add_batch_dimension(Sketch& example, const Examiner& examiner) {
  const std::vector<Tensor>& tensors = example.input.tensors;
  if (tensors.empty() || tensors[0].shape.size() > 3) return;
  for (size_t count = tensors.size(); count > 0; --count) {
    for (const bool of_one_rank : {false, true}) {
      Sketch other = example;
      for (size_t t = 0; t < count; ++t) {
        Dims& shape = other.input.tensors[t].shape;
        if (!of_one_rank || shape.size() == tensors[0].shape.size()) shape.insert(shape.begin(), 2);
      }
      if (!examiner.ask(other).is_clean()) continue;
      example = std::move(other);
      return;
    }
  }
}

// An operator that checks nothing takes a tensor with room to spare, but was meant for none.
void prefer_equal_shapes(Sketch& example, const Examiner& examiner) {
  for (size_t t = 0; t < example.input.tensors.size(); ++t) {
    for (size_t model = 0; model < example.input.tensors.size(); ++model) {
      Sketch other = example;
      std::vector<Tensor>& tensors = other.input.tensors;
      if (tensors[model].shape.empty() || tensors[model].count() >= tensors[t].count()) continue;
      tensors[t].shape = tensors[model].shape;
      if (examiner.ask(other).is_clean()) example = std::move(other);
    }
  }
}

// An operator that checks nothing takes dimensions that it never looks at.
void drop_idle_dimensions(Sketch& example, const Examiner& examiner) {
  const uint64_t results = examiner.ask(example).results;
  for (size_t t = 0; t < example.input.tensors.size(); ++t) {
    for (size_t d = 0;
         d < example.input.tensors[t].shape.size() && example.input.tensors[t].shape.size() > 1;) {
      Sketch other = example;
      Dims& shape = other.input.tensors[t].shape;
      shape.erase(shape.begin() + static_cast<ptrdiff_t>(d));
      const Reply reply = examiner.ask(other);
      if (reply.is_clean() && reply.results == results) {
        example = std::move(other);
      } else {
        ++d;
      }
    }
  }
}

}  // namespace

std::optional<Sketch> prepared(const Case& input, const Examiner& examiner) {
  Sketch example(input);
  if (!examiner.ask(example).is_clean() || hides_an_overrun(example, examiner)) return std::nullopt;
  prefer_float32(example, examiner);
  add_optional_tensors(example, examiner);
  choose_safe_values(example, examiner);
  if (examiner.is_unchecked) prefer_ones(example, examiner);
  if (examiner.is_unchecked) prefer_equal_shapes(example, examiner);
  add_batch_dimension(example, examiner);
  if (examiner.is_unchecked) drop_idle_dimensions(example, examiner);
  tighten(example, examiner);
  return example;
}

}  // namespace opfuzz
