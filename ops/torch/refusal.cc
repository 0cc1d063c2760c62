#include "ops/torch/refusal.h"

#include <c10/util/Exception.h>

#include "ops/device.h"
#include "ops/torch/host.h"
#include "ops/torch/meta_refusal.h"

namespace opfuzz {
namespace {

// "CUDA error: invalid configuration argument" is no check of the operator's, but its mistake.
void classify_runtime_error(Call& call) {
  const std::string_view message = call.message;
  const size_t end = message.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (end == 0 || end == std::string_view::npos || !message.substr(end).starts_with(" error: "))
    return;
  const auto says = [&](std::string_view words) {
    return message.find(words) != std::string_view::npos;
  };
  if (says("out of memory") || says("ALLOC_FAILED")) {
    call.status = Status::too_large;
  } else if (says("NOT_SUPPORTED") || says("no kernel image")) {
    call.status = Status::unimplemented;
  } else {
    call.internal_assertion = true;
  }
}

void record_other_refusal(Call& call) {
  try {
    throw;
  } catch (const std::exception& error) {
    call.message = error.what();
  } catch (...) {
    call.message = "an exception that is no std::exception";
  }
}

void classify_message(Call& call) {
  // Older releases raise a plain error for a dtype that has no kernel.
  if (call.message.find("not implemented for") != std::string::npos)
    call.status = Status::unimplemented;
  if (call.message.find("INTERNAL ASSERT FAILED") != std::string::npos)
    call.internal_assertion = true;
  if (call.input->device == kMetaDevice) classify_meta_refusal(call);
  if (is_accelerator(call.input->device)) classify_runtime_error(call);
}

}  // namespace

void record_refusal(Call& call, const c10::Error& error) {
  // what() would symbolise a backtrace, which takes milliseconds.
  call.message = error.msg();
  call.internal_assertion = false;
  call.status = Status::refused;
  if (dynamic_cast<const c10::NotImplementedError*>(&error) != nullptr)
    call.status = Status::unimplemented;
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr)
    call.status = Status::too_large;
  classify_message(call);
}

void record_refusal(Call& call) {
  try {
    throw;
  } catch (const c10::Error& error) {
    record_refusal(call, error);
  } catch (...) {
    call.status = Status::refused;
    call.internal_assertion = false;
    const Host* host = Host::current();
    if (host == nullptr || !host->record_refusal(call)) record_other_refusal(call);
    classify_message(call);
  }
}

}  // namespace opfuzz
