"""Structs and constants in the ctypes and Julia layers are what the C compiler makes of the headers.

Each language prints a line for every struct, field and constant. The names come from the header's
text, so that one which the generator missed is a failure too."""

import ctypes
import re
import runpy
import subprocess
import sys

import pytest
from layout import ROOT

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "abi/include/usmcl.h").read_text(), flags=re.DOTALL)
FIELDS = {
    name: re.findall(r"(\w+)(?:\[\d+\])?;", body)
    for name, body in re.findall(r"typedef (?:struct|union) (\w+) \{(.*?)\}", HEADER, re.DOTALL)
}
CONSTANTS = sorted(set(re.findall(r"\bUSMCL_\w+", HEADER)) - {"USMCL_H"})

PRINT_IN_C = r"""
#include <stdio.h>
#define SORT(x) _Generic((x), int32_t: "int", int64_t: "int", uint32_t: "uint", uint64_t: "uint", \
                         double: "float", default: "other")
#define RECORD(type) printf("%s %zu %zu\n", #type, sizeof(type), _Alignof(type));
#define FIELD(type, name) printf("%s.%s %zu %zu %s\n", #type, #name, offsetof(type, name), \
                                 sizeof((type){0}.name), SORT((type){0}.name));
#define CONSTANT(name) printf((name) < 0 ? "%s %lld\n" : "%s %llu\n", #name, (long long)(name));
"""

PRINT_IN_JULIA = """
const libusmcl = ""
include("native.jl")
include("khronos.jl")
sort_of(T) = T <: Signed ? "int" : T <: Unsigned ? "uint" : T <: AbstractFloat ? "float" : "other"
function record(name, fields)
    T = getglobal(Native, name)
    println(name, " ", sizeof(T), " ", Base.datatype_alignment(T))
    for field in fields
        # The members of a union are properties of its one field.
        offset = hasfield(T, field) ? fieldoffset(T, Base.fieldindex(T, field)) : 0
        F = typeof(getproperty(T(), field))
        println(name, ".", field, " ", offset, " ", sizeof(F), " ", sort_of(F))
    end
end
"""


def python_layer(name):
    return runpy.run_path(ROOT / f"bindings/python/usmcl/{name}.py")


@pytest.fixture
def expected(run_c, model):
    calls = []
    for name, fields in FIELDS.items():
        calls += [f"RECORD({name})", *(f"FIELD({name}, {field})" for field in fields)]
    khronos = [constant.name for _, group in model.khronos.constants for constant in group]
    calls += [f"CONSTANT({name})" for name in CONSTANTS + khronos]
    headers = ["usmcl.h", *(f"CL/{header}" for header in model.khronos.headers)]
    source = "".join(f"#include <{header}>\n" for header in headers) + PRINT_IN_C
    flags = ["-DCL_TARGET_OPENCL_VERSION=300", "-DCL_ENABLE_BETA_EXTENSIONS", f"-I{sys.prefix}/include"]
    return set(run_c(f"{source} int main(void) {{ {' '.join(calls)} }}", *flags).splitlines())


def test_the_header_and_the_model_have_the_same_fields(model):
    assert {each.name: [field.name for field in each.fields] for each in model.records} == FIELDS


def test_ctypes_agrees_with_the_compiler(expected):
    sorts = {ctypes.c_int32: "int", ctypes.c_int64: "int", ctypes.c_double: "float"}
    sorts |= {ctypes.c_uint32: "uint", ctypes.c_uint64: "uint"}
    native = python_layer("_native")
    constants = native | dict(vars(python_layer("_ext_constants")["Constants"]))
    lines = {
        f"{name} {value}" for name, value in constants.items() if name.startswith(("USMCL_", "CL_"))
    }
    for name in FIELDS:
        record = native[name]
        lines.add(f"{name} {ctypes.sizeof(record)} {ctypes.alignment(record)}")
        for field, c_type in record._fields_:
            place = getattr(record, field)
            lines.add(f"{name}.{field} {place.offset} {place.size} {sorts.get(c_type, 'other')}")
    assert lines == expected


def test_julia_agrees_with_the_compiler(expected):
    def symbols(names):
        return f'Symbol.(split("{" ".join(names)}"))'

    script = PRINT_IN_JULIA + "".join(f"record(:{name}, {symbols(f)})\n" for name, f in FIELDS.items())
    script += f'for name in {symbols(CONSTANTS)} println(name, " ", getglobal(Native, name)) end\n'
    script += 'for (name, value) in Khronos.CONSTANTS println(name, " ", value) end'
    command = ["julia", "--startup-file=no", "--compile=min", "-e", script]
    output = subprocess.check_output(command, cwd=ROOT / "bindings/julia/src", text=True, timeout=300)
    assert set(output.splitlines()) == expected


@pytest.mark.parametrize("name", [name for name in FIELDS if FIELDS[name][0] == "struct_size"])
def test_a_struct_that_may_grow_has_no_tail_padding(name):
    record = python_layer("_native")[name]
    last = getattr(record, FIELDS[name][-1])
    assert last.offset + last.size == ctypes.sizeof(record)
