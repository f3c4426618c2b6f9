# The two kinds whose op is ckb's own C++, in the direction that has split-K.
version: 1

signatures:
  bwd_weight_1d_fp32:
    direction: backward_weight
    spatial_dim: 1
    data_type: fp32
    input: {layout: NWGC}
    weight: {layout: GKXC}
    output: {layout: NWGK}

algorithms:
  tile_split_k:
    kind: tile
    thread_block: {tile_size: {m: 16, n: 16, k: 16}}
    block_gemm: {warps: {m: 1, n: 1}, warp_tile: {m: 16, n: 16, k: 4}}
    transfer: {a_scalar_per_vector: 4, b_scalar_per_vector: 4, c_scalar_per_vector: 4}
    optimizations: {split_k: true}
  reference: {kind: reference}

instances:
  - {signatures: [bwd_weight_1d_fp32], algorithms: [tile_split_k, reference]}
