#include <hip/hip_runtime_api.h>

#include <functional>
#include <memory>
#include <utility>

#include "ckb/detail/arithmetic.hpp"
#include "ckb/detail/hip_check.hpp"
#include "ckb/testing.hpp"

namespace ckb::testing {
namespace {

using detail::hip_check;

/// Gives a host tensor the address at which a convolution will find it.
using Place = std::function<void*(const HostTensor&)>;

OperandArguments place_operand(const Operand& operand, const OperandView& view,
                               const HostOperand& host, const Place& place) {
  const auto checked = [&](const HostTensor& tensor, DataType type, const TensorView& expected) {
    if (tensor.type() != type || std::cmp_not_equal(tensor.size(), view.extent(expected))) {
      throw Error(
          "a tensor of the scenario does not suit its signature and problem: call given() again");
    }
    return place(tensor);
  };
  OperandArguments arguments{.data = checked(host.tensor, operand.type, view.tensor),
                             .parameters = host.parameters};
  for (int i = 0; i < operand.auxiliary_count(); ++i) {
    arguments.auxiliaries.push_back(
        {checked(host.auxiliaries.at(i), operand.auxiliaries[i].type, view.auxiliaries[i])});
  }
  return arguments;
}

Arguments place_scenario(const Scenario& scenario, const Place& place) {
  const Signature& signature = scenario.signature;
  const Convolution conv = resolve(signature, {scenario.problem});
  return {
      .problem = scenario.problem,
      .input = place_operand(signature.input, conv.input, scenario.input, place),
      .weight = place_operand(signature.weight, conv.weight, scenario.weight, place),
      .output = place_operand(signature.output, conv.output, scenario.output, place),
      .split_k = scenario.split_k,
  };
}

/// Device memory that is freed all at once.
class DeviceMemory {
 public:
  void* allocate(std::size_t bytes) {
    void* data = nullptr;
    hip_check(hipMalloc(&data, bytes), "allocating device memory");
    blocks_.emplace_back(data, hipFree);
    return data;
  }

  void* upload(const HostTensor& tensor) {
    void* data = allocate(tensor.byte_count());
    hip_check(hipMemcpy(data, tensor.data(), tensor.byte_count(), hipMemcpyHostToDevice),
              "copying to the device");
    return data;
  }

 private:
  std::vector<std::unique_ptr<void, hipError_t (*)(void*)>> blocks_;
};

using Event = std::unique_ptr<ihipEvent_t, hipError_t (*)(hipEvent_t)>;

Event record_event() {
  hipEvent_t handle = nullptr;
  hip_check(hipEventCreate(&handle), "creating an event");
  Event event(handle, hipEventDestroy);
  hip_check(hipEventRecord(handle, nullptr), "recording an event");
  return event;
}

double mean_milliseconds(const Instance& instance, const Arguments& arguments, int runs) {
  const Event start = record_event();
  for (int i = 0; i < runs; ++i) instance.run(arguments);
  const Event stop = record_event();
  float milliseconds = 0;
  hip_check(hipEventSynchronize(stop.get()), "waiting for the timed runs");
  hip_check(hipEventElapsedTime(&milliseconds, start.get(), stop.get()), "reading the time");
  return static_cast<double>(milliseconds) / runs;
}

RunResult run_or_throw(const Instance& instance, const Scenario& scenario, int timed_runs) {
  const Signature& signature = instance.signature();
  if (scenario.signature != signature ||
      (signature.uses_fp8() && scenario.fp8_format != instance.fp8_format())) {
    throw Unsupported("the scenario's signature or FP8 format is not that of " +
                      std::string(instance.name()));
  }
  const std::size_t workspace_size =
      instance.workspace_size({.problem = scenario.problem, .split_k = scenario.split_k});

  DeviceMemory memory;
  Arguments arguments =
      place_scenario(scenario, [&](const HostTensor& tensor) { return memory.upload(tensor); });
  if (workspace_size > 0) {
    arguments.workspace = memory.allocate(workspace_size);
    // These bytes are NaN as floats, which exposes a kernel that relies on a clean workspace.
    hip_check(hipMemset(arguments.workspace, 0xFF, workspace_size), "filling the workspace");
  }
  instance.run(arguments);
  hip_check(hipDeviceSynchronize(), "running the kernels");

  RunResult outcome{.status = RunResult::Status::ran,
                    .result = result_of(signature.direction, scenario).tensor};
  hip_check(hipMemcpy(outcome.result.data(), result_of(signature.direction, arguments).data,
                      outcome.result.byte_count(), hipMemcpyDeviceToHost),
            "copying from the device");
  if (timed_runs > 0) outcome.milliseconds = mean_milliseconds(instance, arguments, timed_runs);
  return outcome;
}

/// How many auxiliary tensors the reference's formula reads, or -1 if it has no formula.
int auxiliaries_read_by(Elementwise op) {
  using enum Elementwise;
  switch (op) {
    case pass_through:
    case scale:
    case clamp:
    case conv_scale:
    case conv_invscale:
    case conv_scale_relu:
    case scale_scale_pass:
    case scale_scale_relu:
    case dynamic_unary_op:
      return 0;
    case scale_add:
    case bilinear:
    case add_clamp:
    case conv_scale_add:
      return 1;
    case scaleadd_scaleadd_relu:
      return 2;
    case bias_bnorm_clamp:
      return 5;
  }
  return -1;
}

void require_formula(const Operand& operand) {
  if (operand.auxiliary_count() != auxiliaries_read_by(operand.op)) {
    throw Unsupported("the reference has no formula for " + ckb::to_string(operand.op) + " with " +
                      std::to_string(operand.auxiliary_count()) + " auxiliary tensors");
  }
}

}  // namespace

RunResult run(const Instance& instance, const Scenario& scenario, int timed_runs) {
  try {
    return run_or_throw(instance, scenario, timed_runs);
  } catch (const Unsupported& error) {
    return {RunResult::Status::unsupported, error.what()};
  } catch (const Error& error) {
    return {RunResult::Status::failed, error.what()};
  }
}

HostTensor reference(const Scenario& scenario) {
  const Signature& signature = scenario.signature;
  for (const Operand& operand : {signature.input, signature.weight, signature.output}) {
    require_formula(operand);
  }
  // Only the result is written, and that goes to a copy.
  Arguments arguments = place_scenario(
      scenario, [](const HostTensor& tensor) { return const_cast<void*>(tensor.data()); });
  HostTensor result = result_of(signature.direction, scenario).tensor;
  result_of(signature.direction, arguments).data = result.data();

  const Convolution conv = resolve(signature, arguments);
  const std::int64_t count = result_of(signature.direction, conv).element_count();
  for (std::int64_t index = 0; index < count; ++index) {
    detail::compute_element(signature, scenario.fp8_format, conv, index);
  }
  return result;
}

}  // namespace ckb::testing
