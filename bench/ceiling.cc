// The most that any harness could reach: bare boxed calls of the functional, in-place and out=
// variants on ready 8x8 float32 tensors, with nothing generated and nothing compared.
//
// opfuzz_ceiling SECONDS prints each operator's name and its cases per CPU-second.
#include <ctime>
#include <iostream>

#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/ones.h>

namespace {

using Stack = std::vector<c10::IValue>;

struct Workload {
  std::string name;
  std::string functional;  // the overloads' names
  std::optional<std::string> inplace;
  std::string out;
  Stack arguments;  // after `self`
};

struct BoxedCall {
  c10::OperatorHandle handle;
  Stack arguments;
};

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::vector<BoxedCall> calls_of(const Workload& workload) {
  const auto call = [&](const std::string& suffix, const std::string& overload) {
    const std::string name = "aten::" + workload.name + suffix;
    BoxedCall made{c10::Dispatcher::singleton().findSchemaOrThrow(name.c_str(), overload.c_str()),
                   {at::ones({8, 8})}};
    made.arguments.insert(made.arguments.end(), workload.arguments.begin(),
                          workload.arguments.end());
    return made;
  };
  std::vector<BoxedCall> calls{call("", workload.functional), call("", workload.out)};
  Stack result = calls[0].arguments;
  calls[0].handle.callBoxed(result);
  calls[1].arguments.push_back(result[0]);
  if (workload.inplace) calls.push_back(call("_", *workload.inplace));
  return calls;
}

double cases_per_second(const std::vector<BoxedCall>& calls, double seconds) {
  constexpr int kCasesPerReading = 1000;
  Stack stack;
  double cases = 0;
  const double start = cpu_seconds();
  for (; cpu_seconds() - start < seconds; cases += kCasesPerReading) {
    for (int i = 0; i < kCasesPerReading; ++i) {
      for (const BoxedCall& call : calls) {
        stack = call.arguments;
        call.handle.callBoxed(stack);
      }
    }
  }
  return cases / (cpu_seconds() - start);
}

void measure_all(double seconds) {
  at::set_num_threads(1);
  const at::Tensor other = at::ones({8, 8});
  const c10::IValue none;
  const std::vector<Workload> workloads{
      {"add", "Tensor", "Tensor", "out", {other, 1}},
      {"mul", "Tensor", "Tensor", "out", {other}},
      {"div", "Tensor", "Tensor", "out", {other}},
      {"sin", "", "", "out", {}},
      {"exp", "", "", "out", {}},
      {"clamp", "", "", "out", {0.0, 2.0}},
      {"sum", "dim_IntList", std::nullopt, "IntList_out", {std::vector<int64_t>{1}, false, none}},
      {"softmax", "int", std::nullopt, "int_out", {1, none}},
      {"matmul", "", std::nullopt, "out", {other}},
      {"cumsum", "", "", "out", {1, none}},
  };
  for (const Workload& workload : workloads) {
    std::cout << workload.name << ' ' << cases_per_second(calls_of(workload), seconds) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    measure_all(argc > 1 ? std::stod(argv[1]) : 1);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "opfuzz_ceiling: " << error.what() << '\n';
    return 2;
  }
}
