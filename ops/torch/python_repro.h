// Writes a failure as a Python program that needs PyTorch alone.
#pragma once

#include "ops/operator.h"

namespace opfuzz {

struct ReproRequest {
  const Description& op;
  const Failure& failure;
  std::string title;
  Limits limits;
  std::vector<std::string> libraries;
};

Repro python_repro(const ReproRequest& request);

}  // namespace opfuzz
