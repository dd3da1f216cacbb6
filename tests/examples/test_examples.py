"""Runs the programs of docs/examples as a user would, and reads what they print."""

import bisect
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import usmcl

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples"


def output_of(name, language):
    if language == "julia" and not shutil.which("julia"):
        pytest.skip("there is no Julia")
    command = {
        "c": [Path(os.environ["USMCL_TEST_BUILD"]) / f"tests/examples/example_{name}"],
        "python": [sys.executable, f"{name}.py"],
        "julia": ["julia", "--startup-file=no", f"--project={ROOT / 'bindings/julia'}", f"{name}.jl"],
    }[language]
    return subprocess.check_output(command, cwd=EXAMPLES, text=True, timeout=300).splitlines()


@pytest.fixture(scope="module")
def ctx():
    return usmcl.Context()


@pytest.fixture(scope="module")
def keys_in_all_ranges():
    keys = [7 * i + i * i % 7 for i in range(2**20 - 1)]
    lows = [query * 2654435761 % (7 * len(keys)) for query in range(500_000)]
    return sum(
        bisect.bisect_left(keys, low + query % 5000) - bisect.bisect_left(keys, low)
        for query, low in enumerate(lows)
    )


def test_the_first_c_program_describes_its_pointer():
    assert output_of("first", "c") == ["shared, 4000 bytes, based at y"]


def test_the_first_python_program_scales_its_array(ctx):
    expected = ["[1994. 1996. 1998.]", "[997. 998. 999.]", "shared 4000 True"]
    has_usm = "cl_intel_unified_shared_memory" in ctx.device.extensions
    assert output_of("first", "python") == expected + ["True"] * has_usm


def test_the_first_julia_program_scales_its_array():
    assert output_of("first", "julia") == ["Float32[1994.0, 1996.0, 1998.0]", "shared"]


@pytest.mark.parametrize("language", ["c", "python", "julia"])
def test_the_tree_gives_one_answer_in_every_language(language, ctx, keys_in_all_ranges):
    device, provider, answer, time = output_of("tree", language)
    assert device == f"device: {ctx.device.name}"
    assert provider == f"provider: {ctx.kind_info('shared').provider}"
    assert answer.startswith(f"answer: {keys_in_all_ranges} keys in 500000 ranges")
    assert time.endswith(" ms")


def snippets_of(page, language):
    snippets = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert snippets
    return "".join(snippets)


def output_of_page(snippets, language, tmp_path):
    (tmp_path / f"page.{'py' if language == 'python' else 'jl'}").write_text(snippets)
    return output_of(tmp_path / "page", language)


def output_of_c(snippets, tmp_path):
    source = f"""
        #include <stdio.h>
        #include <usmcl.h>
        #define check(call) if (call) return puts(usmcl_last_message())
        int main(void) {{
            usmcl_context ctx;
            check(usmcl_context_create(NULL, &ctx));
            {snippets}
        }}"""
    library = os.environ["USMCL_LIBRARY"]
    flags = [
        "-std=c99",
        "-Wall",
        "-Werror",
        f"-I{ROOT / 'abi/include'}",
        f"-Wl,-rpath,{Path(library).parent}",
    ]
    (tmp_path / "guide.c").write_text(source)
    subprocess.check_call(["cc", "guide.c", library, *flags], cwd=tmp_path)
    return subprocess.check_output([tmp_path / "a.out"], text=True, timeout=300)


def test_the_snippets_of_the_c_guide_make_one_program(tmp_path):
    assert output_of_c(snippets_of("c.md", "c"), tmp_path) == "2\n"


@pytest.mark.parametrize("language", ["c", "python", "julia"])
def test_the_snippets_about_extensions_make_one_program(language, ctx, tmp_path):
    if "cl_intel_unified_shared_memory" not in ctx.device.extensions:
        pytest.skip("the device has no USM")
    snippets = snippets_of("extensions.md", language)
    if language == "c":
        assert output_of_c(snippets, tmp_path) == ""
    else:
        assert output_of_page(snippets, language, tmp_path) == []


@pytest.mark.parametrize("language", ["python", "julia"])
def test_the_snippets_of_a_languages_guide_make_one_program(language, ctx, tmp_path):
    snippets = snippets_of(f"{language}.md", language)
    if ctx.kind_info("device").provider == "buffer" or not importlib.util.find_spec("pyopencl"):
        snippets = snippets.partition("import ctypes, pyopencl")[0]
    assert output_of_page(snippets, language, tmp_path) == []
