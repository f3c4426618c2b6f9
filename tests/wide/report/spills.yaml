# The starter's XDL instance, with so few threads loading each tile that it spills registers.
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
  xdl_few_loaders:
    kind: xdl
    thread_block: {block_size: 256, tile_size: {m: 128, n: 128, k: 32}}
    gridwise_gemm: {ak1: 8, bk1: 8, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 2, n_xdl_per_wave: 2}
    gemm_specialization: mnk_padding
    transfer:
      a: &loads
        block_transfer: {k0: 4, m_n: 4, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer: {src_vector_dim: 2, src_scalar_per_vector: 8, lds_dst_scalar_per_vector: 8, lds_padding: true}
      b: *loads
      c:
        thread_cluster_dims: [1, 32, 1, 8]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}

instances:
  - {signatures: [fwd2d_f16], algorithms: [xdl_few_loaders], specializations: [default]}
