"""Writes down the memory that the rules declare, which an action doesn't show to Starlark."""

load("//rules/private:memory.bzl", "resources")

visibility("private")

def _declared_memory_impl(ctx):
    file = ctx.actions.declare_file(ctx.label.name + ".json")
    declared = {str(each): resources(each)("linux", 0)["memory"] for each in ctx.attr.estimates}
    ctx.actions.write(file, json.encode(declared))
    return [DefaultInfo(files = depset([file]))]

declared_memory = rule(implementation = _declared_memory_impl, attrs = {"estimates": attr.int_list()})
