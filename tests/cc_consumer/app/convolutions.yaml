version: 1

signatures:
  fwd2d_f32:
    direction: forward
    spatial_dim: 2
    data_type: fp32
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}

algorithms:
  reference: {kind: reference}

instances:
  - {signatures: [fwd2d_f32], algorithms: [reference]}
