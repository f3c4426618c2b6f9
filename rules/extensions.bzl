"""The module extension, which installs the toolchain and turns catalogs into targets."""

load("//rules/private/repositories:catalog.bzl", "CATALOG_ATTRS", "catalog_repository")
load("//rules/private/repositories:dependencies.bzl", "TOOLCHAIN_ATTRS", "declare_dependencies")

def _values(tag, attrs):
    return {name: getattr(tag, name) for name in attrs}

def _ckb_impl(module_ctx):
    choices = [tag for module in module_ctx.modules if module.is_root for tag in module.tags.toolchain]
    if len(choices) > 1:
        fail("a module can have only one toolchain tag:", *choices)
    declare_dependencies(**(_values(choices[0], TOOLCHAIN_ATTRS) if choices else {}))

    # This is how `ckb build` asks for other archs or files than MODULE.bazel names.
    overrides = json.decode(module_ctx.getenv("CKB_CATALOG_ATTRS") or "{}")
    for module in module_ctx.modules:
        for tag in module.tags.catalog:
            attrs = _values(tag, CATALOG_ATTRS) | (overrides if module.is_root else {})
            catalog_repository(name = tag.name, **attrs)
    return module_ctx.extension_metadata(reproducible = True)

ckb = module_extension(
    implementation = _ckb_impl,
    tag_classes = {
        "catalog": tag_class(
            doc = "Makes a repository whose `:targets.bzl` declares a catalog's targets.",
            attrs = {"name": attr.string(mandatory = True, doc = "The repository's name.")} | CATALOG_ATTRS,
        ),
        "toolchain": tag_class(
            doc = "Chooses another ROCm or CK than the pinned ones. Only the root module's counts.",
            attrs = TOOLCHAIN_ATTRS,
        ),
    },
)
