#include "generators/packed.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace opfuzz {
namespace {

uint64_t checksum(std::span<const std::byte> bytes) {
  uint64_t sum = bytes.size();
  size_t at = 0;
  for (uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    sum = std::rotl(sum, 7) + word;
  }
  for (; at < bytes.size(); ++at) sum = std::rotl(sum, 7) + static_cast<uint64_t>(bytes[at]);
  return sum;
}

class Writer {
 public:
  explicit Writer(std::span<std::byte> memory) : memory_(memory) {}

  template <class T>
  void value(const T& item) {
    static_assert(std::is_trivially_copyable_v<T>);
    raw(&item, sizeof item);
  }
  template <class Sequence>
  void length(const Sequence& items) {
    value(static_cast<uint32_t>(items.size()));
  }
  template <class Sequence>
  void sequence(const Sequence& items) {
    length(items);
    raw(items.data(), items.size() * sizeof(items[0]));
  }
  void item(const Item& item) {
    value(static_cast<uint8_t>(item.index()));
    if (const auto* number = std::get_if<Number>(&item)) value(*number);
    if (const auto* text = std::get_if<std::string>(&item)) sequence(*text);
    if (const auto* id = std::get_if<TensorId>(&item)) value(static_cast<uint32_t>(id->index));
  }

  size_t finish() {
    if (size_ <= memory_.size()) value(checksum(memory_.first(size_)));
    return size_ <= memory_.size() ? size_ : 0;
  }

 private:
  void raw(const void* data, size_t count) {
    if (count > 0 && size_ + count <= memory_.size()) std::memcpy(&memory_[size_], data, count);
    size_ += count;
  }

  std::span<std::byte> memory_;
  size_t size_ = 0;
};

// It trusts its bytes, whose checksum has been verified.
class Reader {
 public:
  explicit Reader(const std::byte* bytes) : next_(bytes) {}

  template <class T>
  void value(T& item) {
    raw(&item, sizeof item);
  }
  template <class Sequence>
  void length(Sequence& items) {
    items.resize(take<uint32_t>());
  }
  template <class Sequence>
  void sequence(Sequence& items) {
    length(items);
    raw(items.data(), items.size() * sizeof(items[0]));
  }
  void item(Item& item) {
    switch (take<uint8_t>()) {
      case 0: item = None(); break;
      case 1: item = take<Number>(); break;
      case 2: sequence(item.emplace<std::string>()); break;
      default: item = TensorId{take<uint32_t>()};
    }
  }

 private:
  template <class T>
  T take() {
    T item{};
    value(item);
    return item;
  }
  void raw(void* data, size_t count) {
    if (count > 0) std::memcpy(data, next_, count);
    next_ += count;
  }

  const std::byte* next_;
};

template <class Stream, class MaybeConstCase>
void transfer(Stream& stream, MaybeConstCase& input) {
  for (auto& argument : input.arguments) {
    stream.value(argument.is_list);
    stream.length(argument.items);
    for (auto& item : argument.items) stream.item(item);
  }
  const auto values = [&](auto&... items) { (stream.value(items), ...); };
  stream.length(input.tensors);
  for (auto& tensor : input.tensors) {
    values(tensor.dtype, tensor.offset, tensor.conj, tensor.neg, tensor.step, tensor.same_as);
    stream.sequence(tensor.shape);
    stream.sequence(tensor.strides);
    stream.sequence(tensor.pattern);
  }
  auto& layout = input.destination.layout;
  stream.sequence(layout.depth);
  stream.sequence(layout.padding);
  values(layout.step, layout.unit_stride, layout.offset, layout.conj, layout.neg);
  values(input.destination.kind, input.destination.dtype);
  values(input.seed, input.threads, input.poison, input.refusals);
}

}  // namespace

size_t pack_case(const Case& input, std::span<std::byte> memory) {
  Writer writer(memory);
  transfer(writer, input);
  return writer.finish();
}

bool unpack_case(std::span<const std::byte> bytes, const Signature& signature, Case& result) {
  uint64_t sum = 0;
  if (bytes.size() <= sizeof sum) return false;
  std::memcpy(&sum, bytes.last(sizeof sum).data(), sizeof sum);
  if (sum != checksum(bytes.first(bytes.size() - sizeof sum))) return false;
  result.arguments.resize(signature.size());
  for (size_t i = 0; i < signature.size(); ++i) {
    if (result.arguments[i].name != signature[i].name) result.arguments[i].name = signature[i].name;
  }
  Reader reader(bytes.data());
  transfer(reader, result);
  return true;
}

}  // namespace opfuzz
