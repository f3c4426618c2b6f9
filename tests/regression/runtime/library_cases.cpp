// Listing and finding instances.
#include "cases.hpp"
#include "doubles.hpp"

using Names = std::vector<std::string>;

static Names names(const std::vector<ckb::Instance>& instances) {
  Names result;
  for (const ckb::Instance& instance : instances) result.emplace_back(instance.name());
  return result;
}

CASE(contents_and_descriptions_need_no_gpu) {
  pose_as(nullptr);
  CHECK(ckb::contents().size() == 10);
  CHECK(ckb::contents()[0].describe() ==
        "fused: a double\n"
        "  kind         xdl\n"
        "  signature    2D forward, input NHWGC fp16, weight GKYXC fp16, output NHWGK fp16 "
        "scaleadd_scaleadd_relu [NHWGK fp16] [G_K fp16]\n"
        "  archs        gfx942 gfx950\n"
        "  type string  Forward0\n"
        "  C++ type     the::Type<1>\n");
  CHECK(throws<ckb::NoDevice>("hipErrorNoDevice", ckb::instances));
}

CASE(only_instances_with_a_kernel_for_the_device_are_offered) {
  pose_as("gfx90a:sramecc+:xnack+");
  CHECK(names(ckb::instances()) == Names{"xnack"});
  pose_as("gfx90a:sramecc+:xnack-");
  CHECK(ckb::instances().empty());
  CHECK(throws<ckb::Unsupported>("has kernels for gfx90a:xnack+", [] { ckb::find("xnack"); }));
  const ckb::Arguments arguments{{.image = {4, 4}, .filter = {1, 1}}};
  CHECK(!ckb::contents()[2].supports(arguments));
  CHECK(
      throws<ckb::Unsupported>("the device is gfx90a", [&] { ckb::contents()[2].run(arguments); }));
}

CASE(a_target_must_match_the_whole_processor_and_each_feature) {
  CHECK(ckb::runs_on("gfx942", "gfx942:sramecc+:xnack-"));
  CHECK(ckb::runs_on("gfx942:xnack-", "gfx942:sramecc+:xnack-"));
  CHECK(!ckb::runs_on("gfx942:sramecc-:xnack-", "gfx942:sramecc+:xnack-"));
  CHECK(!ckb::runs_on("gfx942:xnack-", "gfx942"));
  CHECK(!ckb::runs_on("gfx110", "gfx1100"));
  CHECK(!ckb::runs_on("", "gfx1100"));
}

CASE(instances_are_found_by_name_and_by_signature) {
  const ckb::Signature signature = ckb::find("fused").signature();
  CHECK(names(ckb::find(signature)) == Names{"fused", "large"});
  ckb::Signature other = signature;
  other.output.auxiliaries[1].type = ckb::DataType::fp32;
  CHECK(ckb::find(other).empty());
  CHECK(throws<ckb::Error>("no instance named 'fuse'", [] { ckb::find("fuse"); }));
  pose_as("gfx1200");
  CHECK(ckb::find("twice").type_string() == "Forward9");
}

CASE(a_factory_honours_order_conditions_arch_and_overload) {
  CHECK(factory_2d() == Names{"Forward0", "Forward1"});
  CHECK(factory_3d() == Names{"Forward3"});
  pose_as("gfx950:sramecc+:xnack-");
  CHECK(factory_2d() == Names{"Forward1", "Forward0"});
  pose_as("gfx1030");
  CHECK(factory_2d().empty());
  pose_as(nullptr);
  CHECK(factory_2d() == Names{"Forward2", "Forward0", "Forward1"});
}
