# Written by `ckb select`, which replaces this file only while it is unedited (9b4bb113e4b6).
version: 1

signatures:
  bwd_data_2d_fp16_nhwgc:
    direction: backward_data
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  bwd_weight_2d_fp16_nhwgc:
    direction: backward_weight
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  fwd2d_bf16_nhwgc:
    direction: forward
    spatial_dim: 2
    data_type: bf16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  fwd2d_fp16_nhwgc:
    direction: forward
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}

algorithms:
  xdl_128x128x32_3a3619:
    kind: xdl
    thread_block: {block_size: 256, tile_size: {m: 128, n: 128, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 8, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 2, n_xdl_per_wave: 2}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 64, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: true}
      b:
        block_transfer: {k0: 4, m_n: 64, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: true}
      c:
        thread_cluster_dims: [1, 32, 1, 8]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}
  xdl_128x128x32_6764d1:
    kind: xdl
    thread_block: {block_size: 128, tile_size: {m: 128, n: 128, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 8, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 4, n_xdl_per_wave: 2}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 16, k1: 2}
        thread_cluster_arrange_order: [0, 3, 1, 2]
        src_access_order: [0, 2, 1, 3]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 4, lds_padding: true}
      b:
        block_transfer: {k0: 4, m_n: 16, k1: 2}
        thread_cluster_arrange_order: [0, 3, 1, 2]
        src_access_order: [0, 2, 1, 3]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 4, lds_padding: true}
      c:
        thread_cluster_dims: [1, 32, 1, 4]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}
  xdl_128x32x64_125805:
    kind: xdl
    thread_block: {block_size: 256, tile_size: {m: 128, n: 32, k: 64}}
    gridwise_gemm: {ak1: 16, bk1: 16, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 1, n_xdl_per_wave: 1}
    transfer:
      a:
        block_transfer: {k0: 4, m_n: 64, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 16, lds_dst_scalar_per_vector: 4, lds_padding: true}
      b:
        block_transfer: {k0: 4, m_n: 4, k1: 16}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 1, lds_padding: true}
      c:
        thread_cluster_dims: [1, 64, 1, 4]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}

instances:
  - signatures: [bwd_data_2d_fp16_nhwgc]
    algorithms: [xdl_128x32x64_125805]
    factory: {function: add_device_grouped_conv2d_bwd_data_xdl_nhwgk_gkyxc_nhwgc_f16_optimized_loads_instances}
  - signatures: [bwd_weight_2d_fp16_nhwgc]
    algorithms: [xdl_128x128x32_6764d1]
    factory: {function: add_device_grouped_conv2d_bwd_weight_xdl_nhwgc_gkyxc_nhwgk_f16_instances, position: 5}
  - signatures: [fwd2d_bf16_nhwgc]
    algorithms: [xdl_128x128x32_3a3619]
    factory: {function: add_device_grouped_conv2d_fwd_xdl_nhwgc_gkyxc_nhwgk_bf16_instances, position: 6}
  - signatures: [fwd2d_fp16_nhwgc]
    algorithms: [xdl_128x128x32_3a3619]
    factory: {function: add_device_grouped_conv2d_fwd_xdl_nhwgc_gkyxc_nhwgk_f16_instances, position: 6}
