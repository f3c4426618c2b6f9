# bias_gelu.yaml
version: 1

signatures:
  conv_gelu:
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
    epilogue:
      name: bias_gelu
      header: bias_gelu.hpp
      functor: BiasGelu
      tensors: [bias]
      scalars: [alpha]

algorithms:
  small: {kind: xdl, thread_block: {tile_size: 16x16x32}}

instances:
  - {signatures: conv_gelu, algorithms: small}
