"""The repository that gives Starlark the generator's arch table."""

visibility("private")

def _archs_repository_impl(rctx):
    table = json.decode(rctx.read(Label("//tools/ckb:model/archs.json")))
    processors = {
        processor: family | {"name": name}
        for name, family in table["families"].items()
        for processor in family["processors"]
    }
    rctx.file("BUILD.bazel", 'exports_files(["table.bzl"])\n')
    rctx.file("table.bzl", "PROCESSORS = {}\n".format(repr(processors)))

archs_repository = repository_rule(implementation = _archs_repository_impl)
