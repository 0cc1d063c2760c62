#include "fuzz/learn/mismatch.h"

#include <algorithm>
#include <set>

#include "generators/edit.h"
#include "generators/text.h"

namespace opfuzz {
namespace {

// A multiple of every vector width.
constexpr int64_t kWholeVectors = 16;
constexpr int64_t kLargeTensor = 1024;

Sketch grown(Sketch sketch, Cell cell, int64_t factor) {
  sketch.set(cell, std::max<int64_t>(sketch.get(cell), 1) * factor);
  return sketch;
}

Sketch filled(Sketch sketch, size_t tensor, int64_t value) {
  sketch.domains[tensor] = Domain{{static_cast<double>(value), static_cast<double>(value)}};
  return sketch;
}

Sketch with_dtype_of(Sketch sketch, size_t tensor, DType dtype) {
  sketch.input.tensors[tensor] = retyped(sketch.input.tensors[tensor], dtype);
  return sketch;
}

class Diagnosis {
 public:
  Diagnosis(Sketch broken, const Examiner& examiner)
      : examiner_(examiner),
        broken_(std::move(broken)),
        cells_(broken_.cells(examiner.signature)) {}

  std::optional<std::string> words() const {
    if (!examiner_.ask(broken_).is_unsafe()) return std::nullopt;
    for (const int64_t factor : {2, 8, 64}) {
      for (const Cell cell : cells_) {
        if (cell.kind != Cell::Kind::size) continue;
        const Sketch cured = grown(broken_, cell, factor);
        if (!examiner_.ask(cured).is_clean()) continue;
        if (auto found = position_words(cell, cured)) return found;
        if (auto found = size_words(cell, cured, factor)) return found;
      }
    }
    return std::nullopt;
  }

 private:
  std::string name_of(Cell cell) const {
    return cell.kind == Cell::Kind::integer ? broken_.input.arguments[cell.owner].name
                                            : broken_.input.tensor_name(cell.owner);
  }

  std::optional<std::string> position_words(Cell small, const Sketch& cured) const {
    for (size_t t = 0; t < broken_.input.tensors.size(); ++t) {
      if (t != small.owner && examiner_.ask(filled(broken_, t, 0)).is_clean() &&
          examiner_.ask(filled(cured, t, cured.get(small))).is_unsafe())
        return cat(broken_.input.tensor_name(t), " holds a position past the end of ",
                   name_of(small));
    }
    return std::nullopt;
  }

  // Tensors of one shape have to keep it, or scaling would make a mismatch of its own.
  bool goes_with(Cell a, Cell b) const {
    const std::vector<Tensor>& tensors = broken_.input.tensors;
    return a == b || (a.kind == Cell::Kind::size && b.kind == Cell::Kind::size &&
                      a.place == b.place && tensors[a.owner].shape == tensors[b.owner].shape);
  }

  // A fault in a loop's tail goes away on whole vectors, and a mismatch does not.
  bool shows_on_whole_vectors(Cell small, Cell other) const {
    Sketch scaled = broken_;
    for (const Cell cell : cells_) {
      const bool is_last = cell.kind == Cell::Kind::size &&
                           cell.place + 1 == broken_.input.tensors[cell.owner].shape.size();
      if (is_last || goes_with(cell, small) || goes_with(cell, other))
        scaled.set(cell, broken_.get(cell) * kWholeVectors);
    }
    return (!scaled.build() && broken_.input.largest_tensor() > kLargeTensor) ||
           examiner_.ask(scaled).is_unsafe();
  }

  std::optional<std::string> size_words(Cell small, const Sketch& cured, int64_t factor) const {
    const auto other = std::ranges::find_if(cells_, [&](Cell cell) {
      return name_of(cell) != name_of(small) &&
             examiner_.ask(grown(cured, cell, 2 * factor)).is_unsafe() &&
             shows_on_whole_vectors(small, cell);
    });
    if (other == cells_.end()) return std::nullopt;
    return cat(name_of(small), " is too small for ", name_of(*other));
  }

  const Examiner& examiner_;
  Sketch broken_;
  std::vector<Cell> cells_;
};

}  // namespace

std::optional<std::string> mismatch_in(const Sketch& sketch, const Examiner& examiner) {
  return Diagnosis(sketch, examiner).words();
}

std::optional<Case> find_mismatch(const Sketch& example, const Examiner& examiner) {
  std::vector<Sketch> others;
  std::set<int64_t> sizes;
  for (const Cell cell : example.cells(examiner.signature)) {
    others.push_back(grown(example, cell, 2));
    others.push_back(grown(example, cell, 8));
    if (cell.kind == Cell::Kind::size) sizes.insert(example.get(cell));
  }
  for (size_t t = 0; t < example.input.tensors.size(); ++t) {
    // The first position past an end lies in the guard, where a read is sure to show.
    for (const int64_t size : sizes) others.push_back(filled(example, t, size));
    const bool is_float = is_inexact(example.input.tensors[t].dtype);
    others.push_back(with_dtype_of(example, t, is_float ? DType::float16 : DType::int8));
  }
  for (const Sketch& other : others) {
    if (mismatch_in(other, examiner)) return other.build();
  }
  return std::nullopt;
}

}  // namespace opfuzz
