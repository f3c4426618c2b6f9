version: 1

signatures:
  bwd_data_2d_fp16_gnhwc:
    direction: backward_data
    spatial_dim: 2
    data_type: fp16
    input: {layout: GNHWC}
    weight: {layout: GKYXC}
    output: {layout: GNHWK}
  bwd_data_3d_fp16_as_bf8_fp8_ndhwgc:
    direction: backward_data
    spatial_dim: 3
    data_type: fp16
    input: {layout: NDHWGC}
    weight: {layout: GKZYXC, compute_type: fp8}
    output: {layout: NDHWGK, compute_type: bf8}
  bwd_weight_1d_bf16_fp32_bf16_gnwc:
    direction: backward_weight
    spatial_dim: 1
    data_type: bf16
    input: {layout: GNWC}
    weight: {layout: GKXC, data_type: fp32}
    output: {layout: GNWK}
  bwd_weight_2d_bf16_ngchw_gkcyx:
    direction: backward_weight
    spatial_dim: 2
    data_type: bf16
    input: {layout: NGCHW}
    weight: {layout: GKCYX}
    output: {layout: NGKHW}
  bwd_weight_2d_bf16_nhwgc:
    direction: backward_weight
    spatial_dim: 2
    data_type: bf16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  fwd2d_bf16_nhwgc_add_clamp:
    direction: forward
    spatial_dim: 2
    data_type: bf16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK, operation: add_clamp}

algorithms:
  dl_128x128x16_1feb76:
    kind: dl
    thread_block: {block_size: 256, tile_size: {m: 128, n: 128, k: 16}}
    thread_config: {k1: 1, m1_per_thread: 4, n1_per_thread: 4, k_per_thread: 1}
    thread_cluster: {m1_xs: [8, 2], n1_xs: [8, 2]}
    transfer:
      a:
        thread_slice_lengths: [1, 8, 1, 1, 1]
        thread_cluster_lengths: [1, 2, 1, 128, 1]
        thread_cluster_arrange_order: [0, 2, 3, 1, 4]
        src_access_order: [0, 2, 3, 1, 4]
        src_vector_tensor_lengths: [1, 1, 1, 1, 1]
        src_vector_tensor_contiguous_dim_order: [0, 2, 3, 1, 4]
        dst_vector_tensor_lengths: [1, 1, 1, 1, 1]
      b:
        thread_slice_lengths: [1, 1, 1, 8, 1]
        thread_cluster_lengths: [1, 16, 1, 16, 1]
        thread_cluster_arrange_order: [0, 1, 4, 2, 3]
        src_access_order: [0, 1, 4, 2, 3]
        src_vector_tensor_lengths: [1, 1, 1, 1, 1]
        src_vector_tensor_contiguous_dim_order: [0, 1, 4, 2, 3]
        dst_vector_tensor_lengths: [1, 1, 1, 1, 1]
      c: {dst_scalar_per_vector: 1}
  explicit_gemm_128x128x64_069988:
    kind: explicit_gemm
    thread_block: {block_size: 256, tile_size: {m: 128, n: 128, k: 64}}
    gridwise_gemm: {ak1: 2, bk1: 2, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 2, n_xdl_per_wave: 2}
    gemm_specialization: default
    transfer:
      a:
        block_transfer: {k0: 8, m_n: 32, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 2, lds_padding: false}
      b:
        block_transfer: {k0: 16, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 2, lds_padding: false}
      c:
        thread_cluster_dims: [1, 16, 1, 16]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 4}
    block_gemm_pipeline: {pipeline_version: v4}
  two_stage_128x32x32_32b987:
    kind: two_stage
    thread_block: {block_size: 64, tile_size: {m: 128, n: 32, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 8, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 4, n_xdl_per_wave: 1}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [2, 0, 1]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: false}
      b:
        block_transfer: {k0: 4, m_n: 4, k1: 1}
        thread_cluster_arrange_order: [2, 0, 1]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: false}
      c:
        thread_cluster_dims: [1, 8, 1, 4]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 1}
    num_groups_to_merge: 8
    transpose_transfer: {dst_scalar_per_vector: 8}
  wmma_128x128x64_381125:
    kind: wmma
    thread_block: {block_size: 128, tile_size: {m: 128, n: 128, k: 64}}
    gridwise_gemm: {k1: 8, m_wmma_per_wave: 4, n_wmma_per_wave: 4}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 32, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: true}
      b:
        block_transfer: {k0: 8, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 8, lds_padding: true}
      c:
        thread_cluster_dims: [1, 32, 1, 4]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}
  wmma_128x256x64_f1ae44:
    kind: wmma
    thread_block: {block_size: 256, tile_size: {m: 128, n: 256, k: 64}}
    gridwise_gemm: {k1: 8, m_wmma_per_wave: 4, n_wmma_per_wave: 4}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 64, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: true}
      b:
        block_transfer: {k0: 8, m_n: 32, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: true}
      c:
        thread_cluster_dims: [1, 32, 1, 8]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}
  xdl_128x128x32_4fbfb4:
    kind: xdl
    thread_block: {block_size: 256, tile_size: {m: 128, n: 128, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 8, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 2, n_xdl_per_wave: 2}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 64, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 4, lds_padding: true}
      b:
        block_transfer: {k0: 4, m_n: 32, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 4, lds_padding: true}
      c:
        thread_cluster_dims: [1, 32, 1, 8]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 4}
    shuffle_type: fp32
  xdl_64x16x32_5c637c:
    kind: xdl
    thread_block: {block_size: 64, tile_size: {m: 64, n: 16, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 4, m_per_xdl: 16, n_per_xdl: 16, m_xdl_per_wave: 4, n_xdl_per_wave: 1}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 4, lds_padding: true}
      b:
        block_transfer: {k0: 4, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 1, lds_dst_scalar_per_vector: 4, lds_padding: true}
      c:
        thread_cluster_dims: [1, 16, 1, 4]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 1}
    num_groups_to_merge: 32

instances:
  - signatures: [bwd_data_2d_fp16_gnhwc]
    algorithms: [wmma_128x256x64_f1ae44]
    factory: {function: add_device_grouped_conv2d_bwd_data_wmma_gnhwk_gkyxc_gnhwc_f16_instances, position: 1}
  - signatures: [bwd_data_2d_fp16_gnhwc]
    algorithms: [wmma_128x256x64_f1ae44]
    factory: {function: add_device_grouped_conv2d_bwd_data_wmma_gnhwk_gkyxc_gnhwc_f16_instances, position: 3}
  - signatures: [bwd_data_2d_fp16_gnhwc]
    algorithms: [wmma_128x128x64_381125]
    factory: {function: add_device_grouped_conv2d_bwd_data_wmma_gnhwk_gkyxc_gnhwc_f16_instances, position: 8}
  - signatures: [bwd_data_3d_fp16_as_bf8_fp8_ndhwgc]
    algorithms: [xdl_128x128x32_4fbfb4]
    factory:
      function: add_device_grouped_conv3d_bwd_data_xdl_ndhwgk_gkzyxc_ndhwgc_input_f16_comp_bf8f8_instances
      position: 7
  - signatures: [bwd_weight_1d_bf16_fp32_bf16_gnwc]
    algorithms: [dl_128x128x16_1feb76]
    factory: {function: add_device_grouped_conv1d_bwd_weight_dl_gnwc_gkxc_gnwk_bf16_f32_bf16_instances}
  - signatures: [bwd_weight_2d_bf16_ngchw_gkcyx]
    algorithms: [two_stage_128x32x32_32b987]
    factory:
      function: add_device_grouped_conv2d_bwd_weight_two_stage_xdl_ngchw_gkcyx_ngkhw_bf16_pipev1_instances
      position: 11
  - signatures: [bwd_weight_2d_bf16_nhwgc]
    algorithms: [explicit_gemm_128x128x64_069988]
    factory:
      function: add_device_grouped_convnd_bwd_weight_bf16_bf16_bf16_exp_comp_default_instances
      position: 2
  - signatures: [fwd2d_bf16_nhwgc_add_clamp]
    algorithms: [xdl_64x16x32_5c637c]
    factory:
      function: add_device_grouped_conv2d_fwd_bias_clamp_xdl_merged_groups_nhwgc_gkyxc_nhwgk_bf16_instances
      position: 2
      condition: only_gfx950
