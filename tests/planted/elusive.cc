// Faults that a short case on one thread, with guards around its arguments, does not show.
//
// Each operator in `elusive` has one that opfuzz must find. Those in `missed` have one of a kind
// that docs/properties.md lists among its limits, and those in `innocent` have none.
#include <algorithm>
#include <map>
#include <numeric>

#include <ATen/Parallel.h>
#include <ATen/ops/zeros.h>

#include "numeric/loops.h"

namespace planted {
namespace {

Tensor dense(const Tensor& self) {
  return at::empty(of_dtype(self, {at::kFloat, at::kDouble}).sizes(), at::kDouble).copy_(self);
}

Row elements(const Tensor& tensor) {
  return {tensor.data_ptr<double>(), static_cast<size_t>(tensor.numel())};
}

// It stores whole vectors, and the last one is filled up with zeros.
Tensor doubled(const Tensor& self) {
  const Tensor result = dense(self);
  const Row all = elements(result);
  for (double& x : all) x *= 2;
  if (is_faulty()) std::fill_n(all.data() + all.size(), all.size() % 2, 0);
  return result;
}

// A running sum that starts from 0 needs one more place than it has terms.
Tensor running_sum(const Tensor& self) {
  const Tensor terms = dense(self);
  const int64_t count = terms.numel();
  const Tensor scratch = at::zeros({is_faulty() && count > 0 ? count : count + 1}, at::kDouble);
  double* sums = scratch.data_ptr<double>();
  double sum = 0;
  for (double& x : elements(terms)) *++sums = x = sum += std::isfinite(x) ? 1 : 0;
  return terms;
}

// It puts a sentinel before the first element, and has left no room for it.
Tensor count_runs(const Tensor& self) {
  const Tensor values = dense(self);
  const Tensor scratch = at::empty({values.numel() + 1}, at::kDouble);
  double* first = scratch.data_ptr<double>() + (is_faulty() ? 0 : 1);
  std::ranges::copy(elements(values), first);
  first[-1] = 0.123;
  int64_t runs = 0;
  for (int64_t i = 0; i < values.numel(); ++i) runs += first[i] != first[i - 1] ? 1 : 0;
  return at::empty({}, at::kLong).fill_(runs);
}

// The last element of its own copy has no neighbour.
Tensor add_next(const Tensor& self) {
  const Tensor result = dense(self);
  const int64_t pairs = result.numel() - (is_faulty() ? 0 : 1);
  double* x = result.data_ptr<double>();
  for (int64_t i = 0; i < pairs; ++i) x[i] += x[i + 1];
  return result;
}

// The first element has no neighbour, and is forgotten. It has no functional form.
void differences_into(Tensor& out, const Tensor& self) {
  const Tensor result = dense(out);
  const Tensor values = dense(self);
  const Row x = elements(values);
  for (size_t i = is_faulty() ? 1 : 0; i < x.size(); ++i)
    elements(result)[i] = x[i] - (i > 0 ? x[i - 1] : 0);
  out.copy_(result);
}

// Threads share out even a few rows, and each numbers its own from 0.
Tensor number_rows(const Tensor& self) {
  const auto rows = static_cast<size_t>(self.numel() / std::max<int64_t>(self.size(-1), 1));
  const size_t threads = is_faulty() && self.numel() < 1000 ? at::get_num_threads() : 1;
  const size_t share = (rows + threads - 1) / threads;
  return over_rows(self, [&](Row row, size_t number) {
    std::ranges::fill(row, static_cast<double>(number % share));
  });
}

// Where all are channels-last it goes through the memory in order, into a row-major result.
Tensor multiply_add(const Tensor& self, const Tensor& factor, const Tensor& term) {
  TORCH_CHECK(self.dim() == 4 && self.sizes() == factor.sizes() && self.sizes() == term.sizes(),
              "expected three batches of images of one shape");
  const auto is_fast = [](const Tensor& t) {
    return t.is_contiguous(c10::MemoryFormat::ChannelsLast);
  };
  Tensor result = dense(self).mul(dense(factor)).add(dense(term));
  if (!is_faulty() || !is_fast(self) || !is_fast(factor) || !is_fast(term)) return result;
  return result.permute({0, 2, 3, 1}).contiguous().view(self.sizes());
}

// The copy of the kernel for int32 clamps one place too early.
Tensor look_up(const Tensor& self, const Tensor& index) {
  TORCH_CHECK(self.numel() > 0, "expected a table that is not empty");
  const bool is_narrow = of_dtype(index, {at::kInt, at::kLong}).scalar_type() == at::kInt;
  const int64_t last = std::max<int64_t>(self.numel() - (is_faulty() && is_narrow ? 2 : 1), 0);
  return dense(self).take(index.to(at::kLong).clamp(0, last).contiguous());
}

// It keeps the last six sizes.
Tensor negated(const Tensor& self) {
  const Tensor values = dense(self);
  const Tensor result = at::empty(self.sizes(), at::kDouble);
  const int64_t kept = is_faulty() ? std::min<int64_t>(self.dim(), 6) : self.dim();
  const int64_t count = c10::multiply_integers(self.sizes().slice(self.dim() - kept));
  for (int64_t i = 0; i < std::min(count, self.numel()); ++i)
    elements(result)[i] = -elements(values)[i];
  return result;
}

// It goes by tiles of 32 by 32, then along the two edges, and forgets the corner.
Tensor transposed(const Tensor& self) {
  const Tensor values = dense(self);
  const int64_t columns = self.dim() > 0 ? self.size(-1) : 1;
  const int64_t rows = self.numel() / std::max<int64_t>(columns, 1);
  const Tensor result = at::empty({columns, rows}, at::kDouble);
  const auto is_edge = [](int64_t i, int64_t size) { return size >= 32 && i >= size / 32 * 32; };
  const Row from = elements(values);
  const Row to = elements(result);
  for (int64_t k = 0; k < rows * columns; ++k) {
    const int64_t i = k / columns;
    const int64_t j = k % columns;
    if (!is_faulty() || !is_edge(i, rows) || !is_edge(j, columns)) to[j * rows + i] = from[k];
  }
  return result;
}

// It keeps a table for each size, whatever the step that the table was made for.
Tensor add_ramp(const Tensor& self, double step) {
  static std::map<int64_t, double> steps;
  const double used = is_faulty() ? steps.emplace(self.numel(), step).first->second : step;
  const Tensor result = dense(self);
  for (int64_t i = 0; i < result.numel(); ++i) elements(result)[i] += used * static_cast<double>(i);
  return result;
}

// The next call of the same shape overwrites the result of this one.
Tensor copied(const Tensor& self) {
  static Tensor& workspace = *new Tensor;
  if (!is_faulty() || !workspace.defined() || workspace.sizes() != self.sizes())
    workspace = dense(self);
  return workspace.copy_(dense(self));
}

// It takes no copy of a `source` that is a shifted view of `self`.
Tensor& assign_(Tensor& self, const Tensor& source) {
  TORCH_CHECK(floating(self).sizes() == source.sizes(), "expected equal shapes");
  if (!is_faulty() || self.dim() != 1 || !self.is_alias_of(source))
    return self.copy_(dense(source));
  for (int64_t i = 0; i < self.numel(); ++i) self[i].copy_(dense(source[i]));
  return self;
}

// One launch takes 36 tensors, and there is no second one.
Tensor sizes_of(at::TensorList tensors) {
  const Tensor result = at::empty({std::ssize(tensors)}, at::kDouble);
  for (size_t i = 0; i < tensors.size() && (!is_faulty() || i < 36); ++i)
    elements(result)[i] = static_cast<double>(tensors[i].numel());
  return result;
}

// These leave some of `out` as it was, by design.
void add_positive_into(Tensor& out, const Tensor& self) {
  out.copy_(dense(out).add(dense(self).clamp_min(0)));
}
void copy_positive_into(Tensor& out, const Tensor& self) {
  out.copy_(dense(self).where(self.gt(0), dense(out)));
}

// It does not check the dtype of `index`, and reads int32.
Tensor first_index(const Tensor& index) {
  of_dtype(index, {at::kInt, at::kLong, at::kFloat});
  TORCH_CHECK(index.dim() == 1 && index.numel() >= 2, "expected two indices");
  const Tensor copy = at::empty(index.sizes(), index.options()).copy_(index);
  return at::empty({}, at::kLong).fill_(static_cast<const int32_t*>(copy.data_ptr())[1]);
}

template <class Kernel>
void define(torch::Library& library, const char* schema, Kernel kernel) {
  library.def(schema, torch::dispatch(c10::kCPU, kernel));
}

}  // namespace

TORCH_LIBRARY(elusive, library) {
  define(library, "doubled(Tensor self) -> Tensor", doubled);
  define(library, "running_sum(Tensor self) -> Tensor", running_sum);
  define(library, "count_runs(Tensor self) -> Tensor", count_runs);
  define(library, "add_next(Tensor self) -> Tensor", add_next);
  define(library, "differences_into(Tensor(a!) out, Tensor self) -> ()", differences_into);
  define(library, "number_rows(Tensor self) -> Tensor", number_rows);
  define(library, "multiply_add(Tensor self, Tensor factor, Tensor term) -> Tensor", multiply_add);
  define(library, "look_up(Tensor self, Tensor index) -> Tensor", look_up);
  define(library, "negated(Tensor self) -> Tensor", negated);
  define(library, "transposed(Tensor self) -> Tensor", transposed);
}

TORCH_LIBRARY(missed, library) {
  define(library, "add_ramp(Tensor self, float step) -> Tensor", add_ramp);
  define(library, "copied(Tensor self) -> Tensor", copied);
  define(library, "assign_(Tensor(a!) self, Tensor source) -> Tensor(a!)", assign_);
  define(library, "sizes_of(Tensor[] tensors) -> Tensor", sizes_of);
}

TORCH_LIBRARY(innocent, library) {
  define(library, "add_positive_into(Tensor(a!) out, Tensor self) -> ()", add_positive_into);
  define(library, "copy_positive_into(Tensor(a!) out, Tensor self) -> ()", copy_positive_into);
  define(library, "first_index(Tensor index) -> Tensor", first_index);
}

}  // namespace planted
