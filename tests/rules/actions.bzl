"""Writes down the actions behind some targets, without running them or fetching a compiler."""

visibility("private")

_ActionsInfo = provider(doc = "The actions of a target and of all that it needs.", fields = ["as_json"])

def _describe(label, action):
    return json.encode({
        "argv": action.argv or [],
        "env": action.env or {},
        "inputs": [file.path for file in action.inputs.to_list() if not file.is_source],
        "mnemonic": action.mnemonic,
        "outputs": [file.path for file in action.outputs.to_list()],
        "package": label.package,
        "target": label.name,
    })

def _actions_aspect_impl(target, ctx):
    needed = []
    for name in dir(ctx.rule.attr):
        value = getattr(ctx.rule.attr, name)
        needed += [each for each in (value if type(value) == "list" else [value]) if type(each) == "Target"]
    return [_ActionsInfo(as_json = depset(
        [_describe(target.label, action) for action in target.actions],
        transitive = [each[_ActionsInfo].as_json for each in needed if _ActionsInfo in each],
    ))]

_actions_aspect = aspect(implementation = _actions_aspect_impl, attr_aspects = ["*"])

def _paper_toolchain_impl(_settings, attr):
    return {
        "//rules:codegen": attr.codegen,
        "//command_line_option:compilation_mode": attr.compilation_mode,
        "//command_line_option:extra_toolchains": [str(Label(":paper_toolchain"))],
    }

_paper_toolchain = transition(
    implementation = _paper_toolchain_impl,
    inputs = [],
    outputs = ["//rules:codegen", "//command_line_option:compilation_mode", "//command_line_option:extra_toolchains"],
)

def _action_log_impl(ctx):
    log = ctx.actions.declare_file(ctx.label.name + ".jsonl")
    lines = depset(transitive = [target[_ActionsInfo].as_json for target in ctx.attr.targets])
    ctx.actions.write(log, "\n".join(lines.to_list()))
    return [DefaultInfo(files = depset([log]))]

action_log = rule(
    implementation = _action_log_impl,
    attrs = {
        "codegen": attr.string(default = "default"),
        "compilation_mode": attr.string(default = "fastbuild"),
        "targets": attr.label_list(aspects = [_actions_aspect], cfg = _paper_toolchain),
    },
)
