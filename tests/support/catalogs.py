"""A small catalog whose lines tests can count on, and a way to run the command line."""

from pathlib import Path

from click.testing import CliRunner

from ckb.cli import main

STARTER = Path(__file__).absolute().parents[2] / "kernels/starter.yaml"

CATALOG = """\
version: 1
signatures:
  fwd:
    direction: forward
    spatial_dim: 2
    data_type: fp16
    input: {layout: NHWGC}
    weight: {layout: GKYXC}
    output: {layout: NHWGK}
algorithms:
  big:
    kind: xdl
    thread_block: {block_size: 256, tile_size: {m: 128, n: 128, k: 32}}
    gridwise_gemm:
      {ak1: 8, bk1: 8, m_per_xdl: 32, n_per_xdl: 32, m_xdl_per_wave: 2, n_xdl_per_wave: 2}
    gemm_specialization: mnk_padding
    transfer:
      a: &loads
        block_transfer: {k0: 4, m_n: 64, k1: 1}
        thread_cluster_arrange_order: [1, 0, 2]
        src_access_order: [1, 0, 2]
        lds_transfer:
          src_vector_dim: 2
          src_scalar_per_vector: 8
          lds_dst_scalar_per_vector: 8
          lds_padding: true
      b: *loads
      c:
        thread_cluster_dims: [1, 32, 1, 8]
        epilogue: {m_per_wave_per_shuffle: 1, n_per_wave_per_shuffle: 1, scalar_per_vector: 8}
instances:
  - signatures: [fwd]
    algorithms: [big]
    specializations: [default, filter_1x1_stride1_pad0]
"""


def edited(*replacements):
    """CATALOG, with each text replaced by the one that follows it."""
    text = CATALOG
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def run_ckb(*arguments, **options):
    """Run `ckb` in this process. What would be a traceback is raised."""
    words = list(map(str, arguments))
    return CliRunner().invoke(main, words, prog_name="ckb", catch_exceptions=False, **options)
