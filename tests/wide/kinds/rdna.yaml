# The WMMA kinds, and those whose launch depends on the wave size. See cdna.yaml.
version: 1

signatures:
  fwd2d_fp16: &image
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
  fwd2d_int8: {<<: *image, data_type: int8}
  bwd_data_2d_fp16: {<<: *image, direction: backward_data}
  bwd_weight_3d_fp16:
    direction: backward_weight
    spatial_dim: 3
    data_type: fp16
    input: {layout: NDHWGC}
    weight: {layout: GKZYXC}
    output: {layout: NDHWGK}

algorithms:
  wmma: &wmma
    kind: wmma
    thread_block: {block_size: 32, tile_size: {m: 16, n: 16, k: 32}}
    gridwise_gemm: {k1: 16, m_wmma_per_wave: 1, n_wmma_per_wave: 1}
    transfer:
      a: &along_k
        block_transfer: {k0: 2, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 4, lds_dst_scalar_per_vector: 4, lds_padding: true}
      b: *along_k
      c: &result
        thread_cluster_dims: [1, 16, 1, 2]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 4}
  wmma_data: &backward
    <<: *wmma
    gridwise_gemm: {k1: 8, m_wmma_per_wave: 1, n_wmma_per_wave: 1}
    transfer:
      a: *along_k
      b: &across_k
        block_transfer: {k0: 2, m_n: 16, k1: 1}
        thread_cluster_arrange_order: [0, 2, 1]
        src_access_order: [0, 2, 1]
        lds_transfer: {src_vector_dim: 1, src_scalar_per_vector: 1, lds_dst_scalar_per_vector: 4, lds_padding: false}
      c: *result
  wmma_weight:
    <<: *backward
    transfer: {a: *across_k, b: *across_k, c: *result}

  # CK halves the repeats along N for waves of 32, so there must be two.
  xdl_wave32:
    kind: xdl
    thread_block: {block_size: 64, tile_size: {m: 16, n: 32, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 8, m_per_xdl: 16, n_per_xdl: 16, m_xdl_per_wave: 1, n_xdl_per_wave: 2}
    transfer:
      a: &two_waves {<<: *along_k, block_transfer: {k0: 4, m_n: 16, k1: 1}}
      b: *two_waves
      c: {<<: *result, thread_cluster_dims: [1, 16, 1, 4]}

  tile:
    kind: tile
    thread_block: {tile_size: {m: 32, n: 32, k: 32}}
    block_gemm: {warps: {m: 2, n: 2}, warp_tile: {m: 16, n: 16, k: 16}}
    transfer: {a_scalar_per_vector: 8, b_scalar_per_vector: 8, c_scalar_per_vector: 4}

  reference: {kind: reference}

instances:
  - {signatures: [fwd2d_fp16], algorithms: [xdl_wave32]}
  - {signatures: [fwd2d_int8], algorithms: [wmma]}
  - {signatures: [bwd_data_2d_fp16], algorithms: [wmma_data, tile, reference]}
  - {signatures: [bwd_weight_3d_fp16], algorithms: [wmma_weight]}
