# FP16 forward convolutions in channels-last layout, with working kernels for every arch.
version: 1

signatures:
  fwd2d_f16:
    direction: forward
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}

algorithms:
  # CDNA. C and K must be multiples of 8.
  xdl_128x128x32:
    kind: xdl
    thread_block: {block_size: 256, tile_size: {m: 128, n: 128, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 8, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 2, n_xdl_per_wave: 2}
    gemm_specialization: mnk_padding
    transfer:
      a: &wide_loads
        block_transfer: {k0: 4, m_n: 64, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: true}
      b: *wide_loads
      c:
        thread_cluster_dims: [1, 32, 1, 8]
        epilogue: &wide_stores {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}

  # RDNA 3 and 4. C and K must be multiples of 8.
  wmma_64x64x32:
    kind: wmma
    thread_block: {block_size: 128, tile_size: {m: 64, n: 64, k: 32}}
    gridwise_gemm: {k1: 8, m_wmma_per_wave: 2, n_wmma_per_wave: 2}
    gemm_specialization: mnk_padding
    transfer:
      a: &wave32_loads {<<: *wide_loads, block_transfer: {k0: 4, m_n: 32, k1: 1}}
      b: *wave32_loads
      c: {thread_cluster_dims: [1, 32, 1, 4], epilogue: *wide_stores}

  # Every arch, and any C and K: a network's first layer, for one.
  dl_64x64x8:
    kind: dl
    thread_block: {block_size: 256, tile_size: {m: 64, n: 64, k: 8}}
    thread_config: {k1: 1, m1_per_thread: 2, n1_per_thread: 2, k_per_thread: 1}
    thread_cluster: {m1_xs: [8, 2], n1_xs: [8, 2]}
    transfer:
      a: &scalar_loads
        thread_slice_lengths: [2, 1, 1, 1]
        thread_cluster_lengths: [4, 1, 64, 1]
        thread_cluster_arrange_order: [1, 2, 0, 3]
        src_access_order: [1, 2, 0, 3]
        src_vector_tensor_lengths: [1, 1, 1, 1]
        src_vector_tensor_contiguous_dim_order: [1, 2, 0, 3]
        dst_vector_tensor_lengths: [1, 1, 1, 1]
      b: *scalar_loads
      c: {dst_scalar_per_vector: 1}

# Each entry is the cross product of its lists.
instances:
  - signatures: [fwd2d_f16]
    algorithms: [xdl_128x128x32, wmma_64x64x32, dl_64x64x8]
    specializations: [default]
