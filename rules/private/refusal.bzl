"""A target that exists only to say why it can't be built."""

visibility("private")

def _refusal_impl(ctx):
    never_written = ctx.actions.declare_file(ctx.label.name + ".refused")
    ctx.actions.run_shell(
        command = 'printf "%s\\n" "$1" >&2; exit 1',
        arguments = [ctx.attr.message],
        outputs = [never_written],
        mnemonic = "CkbRefusal",
        progress_message = "Checking %{label}",
    )
    return [DefaultInfo(files = depset([never_written]))]

refusal = rule(implementation = _refusal_impl, attrs = {"message": attr.string(mandatory = True)})
