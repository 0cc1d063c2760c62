#include "fuzz/findings/picture.h"

#include <algorithm>
#include <cstring>

#include "fuzz/findings/phrases.h"
#include "generators/text.h"
#include "ops/differentiation.h"
#include "ops/lane_part.h"
#include "ops/overrun.h"

namespace opfuzz {
namespace {

// Of a tensor that is too large to show whole.
constexpr int64_t kWindow = 16;
// Of each guard, unless more was overwritten.
constexpr int64_t kGuardPlaces = 4;
constexpr double kFewUlps = 4;

int64_t divided_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// A matrix keeps its lines, so that a wrong row or column shows as one. Anything else is wrapped.
void lay_out(Picture& picture, int64_t count) {
  const auto last = std::find_if(picture.shape.rbegin(), picture.shape.rend(),
                                 [](int64_t size) { return size > 1; });
  picture.width = last != picture.shape.rend() ? *last : 1;
  const bool is_thin =
      picture.width == count || (picture.width < 4 && count / picture.width > Picture::kMostRows);
  if (is_thin && count > Picture::kMostColumns) {
    picture.column_step = divided_up(count, Picture::kMostColumns * Picture::kMostRows);
    picture.width = Picture::kMostColumns * picture.column_step;
    return;
  }
  picture.column_step = divided_up(picture.width, Picture::kMostColumns);
  if (count > Picture::kMostValues)
    picture.row_step = divided_up(count / picture.width, Picture::kMostRows);
  else if (count / picture.width > Picture::kMostRows)
    picture.width = count;
}

void fill(Picture& picture, const std::string& marks) {
  const int64_t count = std::ssize(marks);
  lay_out(picture, count);
  picture.differing = std::ranges::count(marks, Picture::kDiffers);
  picture.cells.resize(divided_up(divided_up(count, picture.width), picture.row_step));
  for (int64_t i = 0; i < count; ++i) {
    std::string& row = picture.cells[i / picture.width / picture.row_step];
    const int64_t column = i % picture.width / picture.column_step;
    if (column == std::ssize(row)) {
      row += marks[i];
    } else if (Picture::kMarks.find(marks[i]) < Picture::kMarks.find(row[column])) {
      row[column] = marks[i];
    }
  }
  const int64_t length = count <= Picture::kMostValues ? count : kWindow;
  picture.first = std::clamp(picture.element - length / 2, int64_t{0}, count - length);
  picture.marks = marks.substr(picture.first, length);
}

std::string text_of(DType dtype, const Number& number) { return to_text(shortest(dtype, number)); }

// One tensor, and what each of its elements should have been.
struct Sides {
  std::string name;
  Array got;
  std::optional<Array> expected;  // else only the failure's own is known
  int64_t element = 0;
};

char mark_of(const Number& got, const Number& expected, DType dtype, const Failure& failure) {
  if (identical(got, expected)) return Picture::kEqual;
  // Here no difference is rounding.
  if (!is_inexact(dtype) || failure.symptom == Symptom::input_changed ||
      failure.symptom == Symptom::changed_by_refusal)
    return Picture::kDiffers;
  const Complex a = as_complex(got);
  const Complex b = as_complex(expected);
  if (a == b) return is_minor(failure.symptom) ? Picture::kDiffers : Picture::kEqual;
  const double allowed = std::max(failure.allowed, kFewUlps * info(dtype).epsilon * magnitude(b));
  return is_finite(a) && is_finite(b) && magnitude(a - b) <= allowed ? Picture::kNear
                                                                     : Picture::kDiffers;
}

std::optional<Picture> draw(Sides sides, const Failure& failure) {
  const DType dtype = sides.got.dtype;
  if (sides.element < 0 || sides.element >= sides.got.count()) return std::nullopt;
  if (sides.expected && sides.expected->shape != sides.got.shape) return std::nullopt;
  if (sides.expected && sides.expected->dtype != dtype)
    sides.expected = converted(*sides.expected, dtype);
  if (sides.expected && failure.reference_is_wrong) std::swap(sides.got, *sides.expected);

  Picture picture{.name = sides.name,
                  .shape = {sides.got.shape.begin(), sides.got.shape.end()},
                  .element = sides.element};
  std::string marks(sides.got.count(), Picture::kUnknown);
  for (int64_t i = 0; sides.expected && i < sides.got.count(); ++i)
    marks[i] = mark_of(sides.got.at(i), sides.expected->at(i), dtype, failure);
  marks[sides.element] = Picture::kDiffers;
  fill(picture, marks);
  for (int64_t i = picture.first; i < picture.first + std::ssize(picture.marks); ++i) {
    picture.got.push_back(text_of(dtype, sides.got.at(i)));
    picture.expected.push_back(sides.expected       ? text_of(dtype, sides.expected->at(i))
                               : i == sides.element ? text_of(dtype, failure.expected)
                                                    : "");
  }
  return picture;
}

const Array* result_of(const Call* call, size_t index) {
  if (call == nullptr || index >= call->results.size()) return nullptr;
  const Result& result = call->results[index];
  return result.kind <= Result::Kind::number ? &result.values : nullptr;
}

// What the long call gave for the elements that the short one has.
Array lane_of(const Array& whole, const Dims& shape, int dimension, int64_t start) {
  View view = plain_view(whole.dtype, whole.shape);
  view.offset = start * view.strides[dimension];
  view.shape = shape;
  Array lane;
  gather(view, whole.bytes.data(), lane);
  return lane;
}

std::optional<Picture> draw_result(const Failure& failure, const std::string& name) {
  const Array* got = result_of(failure.call, failure.subject);
  const Array* expected = result_of(failure.reference, failure.subject);
  if (got == nullptr) return std::nullopt;
  Sides sides{name, *got, {}, failure.element};
  if (expected != nullptr) sides.expected = *expected;
  const auto* part = std::any_cast<LanePart>(&failure.evidence);
  if (part != nullptr && expected != nullptr && part->results[failure.subject] != kNoDimension)
    sides.got = lane_of(*got, expected->shape, part->results[failure.subject], part->start);
  // Some failures are about another quantity, such as the two sides of an equation.
  if (failure.element >= sides.got.count() ||
      !identical(sides.got.at(failure.element), failure.got))
    return std::nullopt;
  return draw(std::move(sides), failure);
}

const Array* derivative_of(const Call* call, size_t index) {
  if (call == nullptr || call->differentiation == nullptr) return nullptr;
  const auto& derivatives = call->differentiation->derivatives;
  return index < derivatives.size() && derivatives[index] ? &*derivatives[index] : nullptr;
}

std::optional<Picture> draw_derivative(const Failure& failure) {
  const auto* evidence = std::any_cast<GradientEvidence>(&failure.evidence);
  if (evidence == nullptr || evidence->flaw >= GradientEvidence::Flaw::changes_seed)
    return std::nullopt;
  const bool is_reverse = failure.call->differentiation->last().mode == Mode::reverse;
  const Spot& spot = is_reverse ? evidence->input : evidence->output;
  const Array* got = derivative_of(failure.call, spot.tensor);
  if (got == nullptr || spot.element >= got->count()) return std::nullopt;
  Sides sides{is_reverse ? cat("grad(", evidence->input_name, ")")
                         : cat("tangent(", evidence->output_name, ")"),
              *got,
              {},
              spot.element};
  if (const Array* expected = derivative_of(failure.reference, spot.tensor)) {
    sides.expected = *expected;
  } else if (!identical(got->at(spot.element), failure.got)) {
    return std::nullopt;  // the failure's figures are scaled, or one part of a complex number
  }
  return draw(std::move(sides), failure);
}

std::optional<Picture> draw_changed_input(const Failure& failure, const std::string& name) {
  const Operand& operand = failure.call->operands[failure.subject];
  const std::optional<int64_t> changed = operand.inspect().changed_element;
  if (operand.reshaped || !changed) return std::nullopt;
  Sides sides{name, {}, operand.image->values(), *changed};
  gather(operand.image->view(), operand.storage(), sides.got);
  return draw(std::move(sides), failure);
}

// One mark for each place of the operand's memory, guards included.
std::string storage_marks(const Operand& operand) {
  const View& view = operand.image->view();
  const std::span<const std::byte> before = operand.image->bytes();
  const size_t size = info(view.dtype).size;
  const size_t guard = kGuardBytes / size;
  std::string marks(before.size() / size, Picture::kGuard);
  std::fill_n(marks.begin() + guard, view.extent(), Picture::kGap);
  // The view's own strides find its elements among the marks.
  Array own(DType::uint8, view.shape);
  std::ranges::fill(own.bytes, std::byte{Picture::kElement});
  scatter(own, {DType::uint8, view.shape, view.strides, view.offset},
          reinterpret_cast<std::byte*>(marks.data() + guard));
  for (size_t i = 0; i < marks.size(); ++i) {
    if (marks[i] != Picture::kElement &&
        std::memcmp(&before[i * size], operand.memory + i * size, size) != 0)
      marks[i] = Picture::kDiffers;
  }
  return marks;
}

std::optional<Picture> draw_storage(const Failure& failure) {
  const Operand& operand = failure.call->operands[failure.subject];
  const DType dtype = operand.image->view().dtype;
  const auto size = static_cast<int64_t>(info(dtype).size);
  const int64_t guard = static_cast<int64_t>(kGuardBytes) / size;
  const std::string marks = storage_marks(operand);
  const int64_t stray = guard + failure.element;
  if (marks[stray] != Picture::kDiffers) return std::nullopt;
  const int64_t begin =
      std::max<int64_t>(std::min<int64_t>(guard, marks.find(Picture::kDiffers)) - kGuardPlaces, 0);
  const int64_t end = std::min<int64_t>(
      std::max<int64_t>(std::ssize(marks) - guard, marks.rfind(Picture::kDiffers) + 1) +
          kGuardPlaces,
      std::ssize(marks));
  Picture picture{.name = cat("storage(", operand_words(*failure.call, failure.subject), ")"),
                  .is_storage = true,
                  .shape = {end - begin},
                  .origin = begin - guard,
                  .element = stray - begin};
  fill(picture, marks.substr(begin, end - begin));
  for (int64_t k = 0; k < std::ssize(picture.marks); ++k) {
    const int64_t byte = (begin + picture.first + k) * size;
    picture.got.push_back(text_of(dtype, load(dtype, operand.memory + byte)));
    picture.expected.push_back(text_of(dtype, load(dtype, &operand.image->bytes()[byte])));
  }
  return picture;
}

}  // namespace

std::optional<Picture> picture_of(const Failure& failure, const std::string& name) {
  switch (failure.symptom) {
    case Symptom::values:
    case Symptom::stale:
    case Symptom::unrepeatable:
    case Symptom::incorrect:
    case Symptom::imprecise:
    case Symptom::lane:
    case Symptom::device:
    case Symptom::wrapped:
    case Symptom::compiled:
    case Symptom::special_value:
    case Symptom::special_result: return draw_result(failure, name);
    case Symptom::gradient:
    case Symptom::tangent:
    case Symptom::second_order: return draw_derivative(failure);
    case Symptom::input_changed:
    case Symptom::changed_by_refusal: return draw_changed_input(failure, name);
    case Symptom::stray_write:
      return is_overrun(failure) ? std::nullopt : std::optional<Picture>(draw_storage(failure));
    default: return std::nullopt;
  }
}

}  // namespace opfuzz
