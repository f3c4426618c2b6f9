// Prints the ops of one factory function. It is linked with a package, and with CK's own source.
#include <iostream>

#include "ck/library/tensor_operation_instance/gpu/grouped_convolution_forward.hpp"

using namespace ck::tensor_operation::device::instance;

template <typename Ops>
void print(void (*add)(Ops&)) {
  Ops ops;
  add(ops);
  for (const auto& op : ops) std::cout << op->GetTypeString() << ' ' << op->GetTypeIdName() << '\n';
}

int main() {
  print(add_device_grouped_conv2d_fwd_xdl_large_tensor_nhwgc_gkyxc_nhwgk_f16_instances);
}
