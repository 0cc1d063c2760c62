#include "ops/torch/tensors.h"

#include <algorithm>

#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty.h>

#include "ops/device.h"
#include "ops/torch/allocator.h"
#include "ops/torch/device_queue.h"
#include "ops/torch/enums.h"

namespace opfuzz {
namespace {

c10::IntArrayRef as_list(const Dims& dims) { return {dims.data(), dims.size()}; }

// The memory is not the storage's own, yet the storage can grow: `allocator` then gives it new
// memory.
c10::Storage borrowed_storage(c10::DataPtr data, size_t bytes, c10::Allocator* allocator) {
  return {c10::make_intrusive<c10::StorageImpl>(c10::StorageImpl::use_byte_size_t(),
                                                static_cast<int64_t>(bytes), std::move(data),
                                                allocator, /*resizable=*/true)};
}

// Made by hand, since at::from_blob costs more than most operators do.
at::Tensor host_tensor(void* data, size_t bytes, const View& view) {
  at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(
      borrowed_storage({data, c10::kCPU}, bytes, &FillingAllocator::installed()),
      c10::DispatchKeySet(c10::DispatchKey::CPU), c10::scalarTypeToTypeMeta(to_torch(view.dtype)));
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(as_list(view.shape), as_list(view.strides),
                                                      view.offset);
  return tensor;
}

// These two are inline, where at::Tensor's own go through hooks into other libraries.
const void* data_of(const at::Tensor& tensor) {
  return tensor.unsafeGetTensorImpl()->unsafe_storage().data();
}
int64_t version_of(const at::Tensor& tensor) {
  return tensor.unsafeGetTensorImpl()->version_counter().current_version();
}

// Most results are plain, and need no View. Gives false for any other.
bool read_plain(const at::Tensor& tensor, DType dtype, int64_t limit, Result& result) {
  const c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
  if (!impl.is_cpu() || impl.is_conj() || impl.is_neg() || impl.is_python_dispatch() ||
      impl.storage_offset() != 0)
    return false;
  const c10::IntArrayRef sizes = impl.sizes();
  const c10::IntArrayRef strides = impl.strides();
  int64_t count = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    if (sizes[d] <= 0 || strides[d] != count || __builtin_mul_overflow(count, sizes[d], &count))
      return false;
  }
  const c10::Storage& storage = impl.unsafe_storage();
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, info(dtype).size, &bytes) ||
      bytes > std::min(limit, static_cast<int64_t>(storage.nbytes())) || storage.data() == nullptr)
    return false;
  const auto* data = static_cast<const std::byte*>(storage.data());
  result.kind = Result::Kind::tensor;
  result.values.dtype = dtype;
  result.values.shape.assign(sizes.begin(), sizes.end());
  result.values.bytes.assign(data, data + bytes);
  result.strides.assign(strides.begin(), strides.end());
  return true;
}

void point_at(const at::Tensor& tensor, const Operand& operand) {
  const View& view = operand.image->view();
  c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
  c10::StorageImpl& storage = *impl.unsafe_storage().unsafeGetStorageImpl();
  storage.set_data_ptr_noswap(c10::DataPtr(operand.storage(), c10::kCPU));
  storage.set_nbytes(operand.image->storage_bytes());
  if (impl.sizes() != as_list(view.shape) || impl.strides() != as_list(view.strides) ||
      impl.storage_offset() != view.offset) {
    impl.set_sizes_and_strides(as_list(view.shape), as_list(view.strides), view.offset);
  }
}

at::Tensor device_tensor(const Transfer& transfer, size_t operand, const Image& image) {
  const View& view = image.view();
  const c10::Storage storage =
      borrowed_storage(transfer.storage_of(operand), image.storage_bytes(), transfer.allocator());
  return at::empty({0}, at::TensorOptions(transfer.device()).dtype(to_torch(view.dtype)))
      .set_(storage, view.offset, as_list(view.shape), as_list(view.strides));
}

at::Tensor meta_tensor(const Image& image) {
  const View& view = image.view();
  const auto elements = static_cast<int64_t>(image.storage_bytes() / info(view.dtype).size);
  at::Tensor tensor = at::detail::empty_meta({elements}, to_torch(view.dtype));
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(as_list(view.shape), as_list(view.strides),
                                                      view.offset);
  return tensor;
}

}  // namespace

LentTensors::LentTensors(Call& call, SpareTensors& spares, const Transfer* transfer)
    : call_(call),
      spares_(spares),
      is_on_host_(memory_of(call.input->device) == kHost),
      lent_(call.operands.size()) {
  for (size_t i = 0; i < lent_.size(); ++i) {
    const Operand& operand = call.operands[i];
    Lent& lent = lent_[i];
    if (operand.same_as >= 0) {
      lent = lent_[operand.same_as];
      continue;
    }
    const View& view = operand.image->view();
    std::vector<at::Tensor>& spare = spares[static_cast<size_t>(view.dtype)];
    if (is_on_host_ && !spare.empty()) {
      lent.tensor = std::move(spare.back());
      spare.pop_back();
      point_at(lent.tensor, operand);
    } else if (is_on_host_) {
      lent.tensor = host_tensor(operand.storage(), operand.image->storage_bytes(), view);
    } else if (transfer != nullptr) {
      lent.tensor = device_tensor(*transfer, i, *operand.image);
    } else {
      lent.tensor = meta_tensor(*operand.image);
    }
    lent.keys = lent.tensor.key_set();
    if (view.conj) lent.tensor._set_conj(true);
    if (view.neg) lent.tensor._set_neg(true);
    lent.data = data_of(lent.tensor);
    lent.version = version_of(lent.tensor);
  }
}

LentTensors::~LentTensors() {
  for (size_t i = 0; i < lent_.size(); ++i) {
    const Operand& operand = call_.operands[i];
    at::Tensor& tensor = lent_[i].tensor;
    // Python keeps an object for each tensor that it has seen.
    const bool is_known = call_.variant->may_run_python || call_.input->guise != nullptr;
    if (is_known || operand.moved || !tensor.defined() || tensor.use_count() != 1 || !is_on_host_)
      continue;
    // Only one that nothing else holds, and on which the call has left no mark, is as good as new.
    const c10::TensorImpl& impl = *tensor.unsafeGetTensorImpl();
    const DType dtype = operand.image->view().dtype;
    if (impl.key_set() == lent_[i].keys && impl.unsafe_storage().unique() &&
        impl.unsafe_storage().resizable() && impl.autograd_meta() == nullptr &&
        !impl.is_wrapped_number() && tensor.scalar_type() == to_torch(dtype) &&
        impl.unsafe_storage().data_ptr().get_context() == nullptr) {
      spares_[static_cast<size_t>(dtype)].push_back(std::move(tensor));
    }
  }
}

int LentTensors::sharing_storage_with(const at::Tensor& tensor) const {
  if (!tensor.has_storage()) return -1;
  const c10::Storage& storage = tensor.storage();
  for (size_t i = 0; i < lent_.size(); ++i) {
    if (lent_[i].tensor.has_storage() &&
        storage.is_alias_of(lent_[i].tensor.unsafeGetTensorImpl()->unsafe_storage()))
      return static_cast<int>(i);
  }
  return -1;
}

void LentTensors::take_back() {
  for (size_t i = 0; i < lent_.size(); ++i) {
    Operand& operand = call_.operands[i];
    const auto& [tensor, data, version, keys] = lent_[i];
    const View& view = operand.image->view();
    operand.version_moved = version_of(tensor) != version;
    operand.reshaped = tensor.sizes() != as_list(view.shape);
    operand.moved = operand.reshaped || !tensor.has_storage() || data_of(tensor) != data ||
                    tensor.storage_offset() != view.offset;
    // The stride of a dimension of size 1 means nothing, and none does in an empty tensor.
    for (size_t d = 0; d < view.shape.size() && !operand.moved; ++d) {
      operand.moved =
          view.shape[d] > 1 && tensor.strides()[d] != view.strides[d] && view.count() > 0;
    }
  }
}

bool read_tensor(const at::Tensor& tensor, int64_t limit, Result& result, Transfer* transfer) {
  if (!tensor.defined()) {
    result.kind = Result::Kind::absent;
    return true;
  }
  result.kind = Result::Kind::opaque;
  const auto dtype = from_torch(tensor.scalar_type());
  if (!dtype || tensor.layout() != c10::kStrided || tensor.is_nested() || !tensor.has_storage() ||
      tensor._is_zerotensor()) {
    return true;
  }
  if (transfer == nullptr && read_plain(tensor, *dtype, limit, result)) return true;
  if (tensor.is_meta()) {
    result.kind = Result::Kind::outline;
    result.values.dtype = *dtype;
    result.values.shape.assign(tensor.sizes().begin(), tensor.sizes().end());
    result.strides.assign(tensor.strides().begin(), tensor.strides().end());
    return true;
  }
  const View view{*dtype,
                  Dims(tensor.sizes().begin(), tensor.sizes().end()),
                  Dims(tensor.strides().begin(), tensor.strides().end()),
                  tensor.storage_offset(),
                  tensor.is_conj(),
                  tensor.is_neg()};
  const auto size = static_cast<int64_t>(info(*dtype).size);
  // An operator that trusts its caller can be made to return a view that lies outside its storage.
  const auto negative = [](int64_t value) { return value < 0; };
  if (std::ranges::any_of(view.shape, negative) || std::ranges::any_of(view.strides, negative) ||
      view.offset < 0)
    return true;
  if (view.count() > limit / size) return false;
  if (view.count() > 0 && view.extent() > static_cast<int64_t>(tensor.storage().nbytes()) / size)
    return true;
  // A wrapper subclass has a storage of the right size, and nothing in it.
  if (view.count() > 0 && tensor.storage().data() == nullptr) return true;
  result.kind = Result::Kind::tensor;
  result.strides = view.strides;
  if (transfer != nullptr) {
    // "cpu:0" gives tensors with and without that index.
    result.left_device =
        tensor.is_cpu() ? !transfer->device().is_cpu() : tensor.device() != transfer->device();
  }
  if (tensor.is_cpu()) {
    gather(view, static_cast<const std::byte*>(tensor.storage().data()), result.values);
  } else if (transfer != nullptr && !result.left_device) {
    transfer->fetch_result(tensor, view);
  } else {
    return read_tensor(tensor.cpu(), limit, result);
  }
  return true;
}

}  // namespace opfuzz
