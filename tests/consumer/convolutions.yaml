version: 1

signatures:
  fwd2d_f32: &forward
    direction: forward
    spatial_dim: 2
    data_type: fp32
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  # The `types` filter leaves this one out.
  fwd2d_f16: {<<: *forward, data_type: fp16}

algorithms:
  reference: {kind: reference}

instances:
  - {signatures: [fwd2d_f32, fwd2d_f16], algorithms: [reference]}
