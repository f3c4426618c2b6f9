# With rdna.yaml and regression's native.yaml, the cheapest instances that cover every kind, data
# type and dimension: one wave, one repeat and the simplest pipeline. None is tuned for speed.
version: 1

signatures:
  fwd1d_fp8_conv_scale:
    spatial_dim: 1
    data_type: fp8
    input: {layout: NWGC}
    weight: {layout: GKXC}
    output: {layout: NWGK, operation: conv_scale}
  fwd2d_fp16: &image
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  fwd2d_tf32: {<<: *image, data_type: tf32}
  fwd2d_bf16_add_clamp:
    <<: *image
    data_type: bf16
    output: {layout: NHWGK, operation: add_clamp}
  fwd3d_bf16: &volume
    spatial_dim: 3
    data_type: bf16
    input: {layout: NDHWGC}
    weight: {layout: GKZYXC}
    output: {layout: NDHWGK}
  fwd3d_bf8: {<<: *volume, data_type: bf8, output: {layout: NDHWGK, data_type: fp8}}
  bwd_data_2d_fp16: {<<: *image, direction: backward_data}
  bwd_weight_1d_fp32:
    direction: backward_weight
    spatial_dim: 1
    data_type: fp32
    input: {layout: NWGC}
    weight: {layout: GKXC}
    output: {layout: NWGK}
  bwd_weight_2d_fp16: {<<: *image, direction: backward_weight}
  bwd_weight_2d_fp32: {<<: *image, direction: backward_weight, data_type: fp32}
  bwd_weight_3d_fp32_bilinear:
    <<: *volume
    direction: backward_weight
    data_type: fp32
    weight: {layout: GKZYXC, operation: bilinear}

algorithms:
  # XDL. An operand whose channels lie along K is read along_k, and the others across_k.
  xdl: &forward
    kind: xdl
    thread_block: {block_size: 64, tile_size: {m: 16, n: 16, k: 32}}
    gridwise_gemm: &one_repeat
      {ak1: 8, bk1: 8, m_per_xdl: 16, n_per_xdl: 16, m_xdl_per_wave: 1, n_xdl_per_wave: 1}
    transfer:
      a: &along_k
        block_transfer: {k0: 4, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 4, lds_padding: true}
      b: *along_k
      c: &result
        thread_cluster_dims: [1, 16, 1, 4]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 4}
  xdl_fp32_shuffle: {<<: *forward, shuffle_type: fp32}
  xdl_v3: {<<: *forward, kind: xdl_v3}
  large_tensor: {<<: *forward, kind: large_tensor}
  xdl_data:
    <<: *forward
    transfer:
      a: *along_k
      b: &across_k
        block_transfer: {k0: 4, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 1, lds_dst_scalar_per_vector: 4, lds_padding: false}
      c: *result
  xdl_v3_weight: &weight
    <<: *forward
    kind: xdl_v3
    transfer: {a: *across_k, b: *across_k, c: *result}
  two_stage: {<<: *weight, kind: two_stage}
  explicit_gemm: {<<: *weight, kind: explicit_gemm}
  # These two put the split of K in front of each order.
  xdl_weight: &split_k
    kind: xdl
    thread_block: {block_size: 64, tile_size: {m: 32, n: 32, k: 16}}
    gridwise_gemm: {<<: *one_repeat, ak1: 4, bk1: 4, m_per_xdl: 32, n_per_xdl: 32}
    transfer:
      a: &batched
        block_transfer: {k0: 4, m_n: 8, k1: 2}
        thread_cluster_arrange_order: [0, 3, 1, 2]
        src_access_order: [0, 2, 1, 3]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 2, lds_padding: true}
      b: *batched
      c: *result
  multi_d: {<<: *split_k, kind: multi_d}

  dl: &dl
    kind: dl
    thread_block: {block_size: 64, tile_size: {m: 16, n: 16, k: 4}}
    thread_config: {k1: 1, m1_per_thread: 1, n1_per_thread: 1, k_per_thread: 1}
    thread_cluster: {m1_xs: [4, 2], n1_xs: [4, 2]}
    transfer:
      a: &dl_operand
        thread_slice_lengths: [1, 1, 1, 1]
        thread_cluster_lengths: [4, 1, 16, 1]
        thread_cluster_arrange_order: [1, 2, 0, 3]
        src_access_order: [1, 2, 0, 3]
        src_vector_tensor_lengths: [1, 1, 1, 1]
        src_vector_tensor_contiguous_dim_order: [1, 2, 0, 3]
        dst_vector_tensor_lengths: [1, 1, 1, 1]
      b: *dl_operand
      c: {dst_scalar_per_vector: 1}
  dl_weight:
    <<: *dl
    transfer:
      a: &dl_batched
        thread_slice_lengths: [1, 1, 1, 1, 1]
        thread_cluster_lengths: [1, 4, 1, 16, 1]
        thread_cluster_arrange_order: [0, 1, 4, 2, 3]
        src_access_order: [0, 1, 4, 2, 3]
        src_vector_tensor_lengths: [1, 1, 1, 1, 1]
        src_vector_tensor_contiguous_dim_order: [0, 1, 4, 2, 3]
        dst_vector_tensor_lengths: [1, 1, 1, 1, 1]
      b: *dl_batched
      c: {dst_scalar_per_vector: 1}

  tile_memory:
    kind: tile
    thread_block: {tile_size: {m: 32, n: 32, k: 64}}
    block_gemm:
      warps: {m: 1, n: 1}
      warp_tile: {m: 32, n: 32, k: 16}
      pipeline_version: memory
      scheduler: interwave
    transfer: {a_scalar_per_vector: 8, b_scalar_per_vector: 8, c_scalar_per_vector: 8}

  reference: {kind: reference}

instances:
  - {signatures: [fwd1d_fp8_conv_scale], algorithms: [xdl_fp32_shuffle]}
  - {signatures: [fwd3d_bf8], algorithms: [xdl]}
  - {signatures: [fwd2d_fp16], algorithms: [dl]}
  - {signatures: [fwd2d_tf32], algorithms: [large_tensor]}
  - {signatures: [fwd2d_bf16_add_clamp], algorithms: [xdl_v3, reference]}
  - {signatures: [fwd3d_bf16], algorithms: [tile_memory]}
  - {signatures: [bwd_data_2d_fp16], algorithms: [xdl_data]}
  - {signatures: [bwd_weight_1d_fp32], algorithms: [dl_weight]}
  - {signatures: [bwd_weight_2d_fp16], algorithms: [xdl_v3_weight, two_stage, explicit_gemm]}
  - {signatures: [bwd_weight_3d_fp32_bilinear], algorithms: [multi_d]}
  - {signatures: [bwd_weight_2d_fp32], algorithms: [xdl_weight]}
