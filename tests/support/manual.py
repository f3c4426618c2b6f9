"""The manual's pages, and a runner for their examples.

A page's fenced blocks run from top to bottom in one folder, which starts with kernels/starter.yaml.

    first line `# NAME.ext`   The block is saved under that name. In C++, `// NAME.ext`.
    yaml                      It parses. With a top-level `version`, it is a valid catalog.
    sh                        Each `ckb` command succeeds. Of the others, only `cd` is run.
    console                   Likewise after `$ `, and it prints what follows. `...` is any text.
    python                    It runs, with the page's globals. With `>>>`, it is a doctest.
    tag `fails`               The catalog is refused, or the command fails.
    tag `norun`               Only its syntax and its ckb options are checked.
"""

import doctest
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.catalogs import run_ckb

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]

_NEED_A_TOOLCHAIN_OR_A_BUILD = {"build", "doctor", "diff", "report"}
_MATCHING = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    tags: list[str]
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@dataclass(frozen=True)
class Command:
    words: list[str]
    redirection: str
    output: str | None


@cache
def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8"))


def blocks_of(page):
    for token in tokens_of(page):
        if token.type == "fence":
            language, *tags = token.info.split() or [""]
            yield Block(page, token.map[0] + 1, language, tags, token.content)


def commands_of(block):
    """The `ckb` and `cd` commands of a block."""
    text = block.text.replace("\\\n", "").replace("tools/bazel run //tools/ckb --", "ckb")
    if block.language == "console":
        lines = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
    else:
        lines = [(line, None) for line in text.splitlines() if block.language == "sh"]
    for line, output in lines:
        for part in line.split(" && "):
            if part.startswith(("ckb ", "cd ")):
                words = shlex.split(part, comments=True)
                if words[-2] == ">":
                    yield Command(words[:-2], words[-1], output)
                else:
                    yield Command(words, "", output)


def save(block):
    if named := re.match(r"(?:#|//) ([\w-]+\.\w+)\n", block.text):
        Path(named[1]).write_text(block.text, "utf-8")


def run_examples(page, folder, monkeypatch, ck_root):
    """Run a page in an empty folder."""
    (folder / "kernels").mkdir()
    shutil.copyfile(ROOT / "kernels/starter.yaml", folder / "kernels/starter.yaml")
    (folder / "path/to").mkdir(parents=True)
    (folder / "path/to/composable_kernel").symlink_to(ck_root)
    monkeypatch.setenv("CKB_CK_ROOT", str(ck_root))
    monkeypatch.chdir(folder)
    names = {}
    for block in blocks_of(page):
        save(block)
        if "norun" in block.tags:
            continue
        if block.language == "python":
            _run_python(block, names)
        for command in commands_of(block):
            _run_command(command, block)


def _run_python(block, names):
    if ">>> " not in block.text:
        exec(compile("\n" * block.line + block.text, ROOT / block.page, "exec"), names)
        return
    test = doctest.DocTestParser().get_doctest(block.text, names, "", block.page, block.line)
    try:
        doctest.DebugRunner(verbose=False, optionflags=_MATCHING).run(test, clear_globs=False)
    except doctest.UnexpectedException as failure:
        raise failure.exc_info[1] from None
    except doctest.DocTestFailure as failure:
        shown = doctest.OutputChecker().output_difference(failure.example, failure.got, _MATCHING)
        raise AssertionError(f"{block}: {failure.example.source}{shown}") from None
    names |= test.globs


def _run_command(command, block):
    program, *arguments = command.words
    if program == "cd":
        # Otherwise a command that is not run, such as `git clone`, would have made it.
        if Path(arguments[0]).is_dir():
            os.chdir(arguments[0])
    elif arguments[0] not in _NEED_A_TOOLCHAIN_OR_A_BUILD:
        result = run_ckb(*arguments)
        shown = f"{block}: {shlex.join(command.words)}\n{result.output[:4000]}"
        assert bool(result.exit_code) == ("fails" in block.tags), shown
        if command.redirection:
            # Never outside the folder, whatever the page suggests to its readers.
            Path(Path(command.redirection).name).write_text(result.stdout, "utf-8")
        elif command.output is not None:
            matches = doctest.OutputChecker().check_output
            assert matches(command.output, result.output, _MATCHING), shown
