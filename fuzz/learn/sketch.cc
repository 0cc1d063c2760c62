#include "fuzz/learn/sketch.h"

#include <algorithm>

#include "generators/edit.h"

namespace opfuzz {
namespace {

constexpr int64_t kMostElements = 30'000;

}  // namespace

Sketch::Sketch(const Case& example)
    : input(with_plain_layouts(example)), domains(example.tensors.size()) {
  for (Tensor& tensor : input.tensors) {
    if (tensor.step != 0 && tensor.count() <= kMostElements) tensor = spelt_out(tensor);
    tensor.step = 0;
  }
  input.destination = {};
  input.threads = 1;
  input.refusals = false;
}

std::vector<Cell> Sketch::cells(const Signature& signature) const {
  std::vector<Cell> all;
  for (size_t p = 0; p < signature.size(); ++p) {
    const Argument& argument = input.arguments[p];
    for_each_tensor(argument, [&](size_t t) {
      for (size_t d = 0; d < input.tensors[t].shape.size(); ++d)
        all.push_back({Cell::Kind::size, t, d});
      if (domains[t] && domains[t]->structure == Structure::boundaries)
        all.push_back({Cell::Kind::end, t});
    });
    if (signature[p].type != Type::integer || signature[p].role == Role::dimension) continue;
    for (size_t i = 0; i < argument.items.size(); ++i) {
      if (std::holds_alternative<Number>(argument.items[i]))
        all.push_back({Cell::Kind::integer, p, i});
    }
  }
  return all;
}

int64_t Sketch::get(Cell cell) const {
  switch (cell.kind) {
    case Cell::Kind::size: return input.tensors[cell.owner].shape[cell.place];
    case Cell::Kind::end: return as_integer(domains[cell.owner].value_or(Domain()).range.high);
    case Cell::Kind::integer: break;
  }
  // Past this a number is only a way to say "no limit", and must not overflow when it is scaled.
  constexpr int64_t kLargest = 1 << 20;
  return std::clamp(as_integer(std::get<Number>(input.arguments[cell.owner].items[cell.place])),
                    -kLargest, kLargest);
}

void Sketch::set(Cell cell, int64_t value) {
  switch (cell.kind) {
    case Cell::Kind::size: input.tensors[cell.owner].shape[cell.place] = value; break;
    case Cell::Kind::integer: input.arguments[cell.owner].items[cell.place] = Number(value); break;
    case Cell::Kind::end:
      domains[cell.owner] = {{0, static_cast<double>(value)}, Structure::boundaries};
  }
}

std::optional<Case> Sketch::build(Style style) const {
  Case built = input;
  for (size_t t = 0; t < built.tensors.size(); ++t) {
    Tensor& tensor = built.tensors[t];
    if (std::ranges::any_of(tensor.shape,
                            [](int64_t size) { return size < 0 || size > kMostElements; }) ||
        tensor.count() > kMostElements)
      return std::nullopt;
    tensor = reshaped(tensor, tensor.shape);
    if (const auto& domain = domains[t]) fill_domain(tensor, *domain, style, t);
  }
  tidy(built);
  return built;
}

Reply Examiner::ask(const Sketch& sketch, Style style) const {
  const std::optional<Case> built = sketch.build(style);
  return built ? probe(*built) : Reply{Outcome::refused, kTooLargeToAsk};
}

}  // namespace opfuzz
