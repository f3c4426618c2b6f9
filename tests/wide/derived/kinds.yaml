# Each kind that is derived, in each of its directions.
version: 1

signatures:
  fwd: &fwd
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  fwd_fp32: {<<: *fwd, data_type: fp32}
  data: {<<: *fwd, direction: backward_data}
  weight: &weight {<<: *fwd, direction: backward_weight}
  scaled_weight: {<<: *weight, weight: {layout: GKYXC, operation: scale}}
  weight_3d:
    <<: *weight
    spatial_dim: 3
    input: {layout: NDHWGC}
    weight: {layout: GKZYXC}
    output: {layout: NDHWGK}

algorithms:
  # In the second tile, only some of the threads load.
  xdl: {kind: xdl, tiles: [64x64x32, 32x128x16]}
  xdl_v3: {kind: xdl_v3, tiles: [32x128x16]}
  wmma: {kind: wmma, tiles: [64x64x32, 48x32x16]}
  large_tensor: {kind: large_tensor, tiles: [64x32x32]}
  two_stage: {kind: two_stage, tiles: [64x32x32]}
  multi_d: {kind: multi_d, tiles: [64x32x32]}
  explicit_gemm: {kind: explicit_gemm, tiles: [64x32x32]}
  narrow:
    kind: xdl
    tiles: [48x16x16]
    transfer: {a: {lds_transfer: {src_scalar_per_vector: 1}}}
  pipelined:
    kind: xdl_v3
    tiles: [64x64x16]
    block_gemm_pipeline: {pipeline_version: v3}

instances:
  - {signatures: fwd, algorithms: [xdl_v3, pipelined, wmma, large_tensor]}
  - {signatures: fwd_fp32, algorithms: narrow}
  - {signatures: data, algorithms: [xdl, wmma]}
  - {signatures: weight, algorithms: [xdl, xdl_v3, two_stage, explicit_gemm]}
  - {signatures: scaled_weight, algorithms: multi_d}
  - {signatures: weight_3d, algorithms: wmma}
