"""Lines as MIOpen logs them."""

HEAD = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver "


def logged(
    name="convfp16",
    *,
    n=8,
    c=64,
    k=128,
    image=(56, 28),
    window=3,
    stride=1,
    last=False,
    mode="conv",
    g=1,
    direction=1,
    end="",
):
    """A whole line. An image of three sides makes it 3D, and `last` makes it channels-last."""

    def each(depth, height, width, values):
        flags = (depth, height, width)[-len(image) :]
        values = values if isinstance(values, tuple) else (values,) * len(image)
        return " ".join(f"{flag} {value}" for flag, value in zip(flags, values, strict=True))

    layout = f"N{'DHW'[-len(image) :]}C"
    parts = [
        f"{HEAD}{name} -n {n} -c {c} {each('--in_d', '-H', '-W', image)} -k {k}",
        each("--fil_d", "-y", "-x", window),
        each("--pad_d", "-p", "-q", window // 2),
        each("--conv_stride_d", "-u", "-v", stride),
        each("--dilation_d", "-l", "-j", 1),
        *["--spatial_dim 3"] * (len(image) == 3),
        *(f"--{tensor}_layout {layout}" for tensor in ("in", "fil", "out") if last),
        f"-m {mode} -g {g} -F {direction} -t 1{end}",
    ]
    return " ".join(parts)
