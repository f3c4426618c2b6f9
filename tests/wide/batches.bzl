"""The repository of a drawn sample, which a Python module writes through batches.py."""

def _batches_repository_impl(rctx):
    python = rctx.path(Label("@ckb_python//:bin/python3"))
    ck = rctx.path(Label("@ckb_ck//:origin.json")).dirname
    root = rctx.workspace_root
    for folder in ["tools/ckb", "tests/support", "tests/wide"]:
        rctx.watch_tree(root.get_child(folder))
    result = rctx.execute(
        [python, "-BPs", "-m", rctx.attr.module, rctx.path(".")],
        environment = {"CKB_CK_ROOT": str(ck), "PYTHONHOME": "", "PYTHONPATH": "{0}:{0}/tools".format(root)},
    )
    if result.return_code:
        fail(result.stderr)

batches_repository = repository_rule(
    implementation = _batches_repository_impl,
    attrs = {"module": attr.string(mandatory = True, doc = "The module to run.")},
)
