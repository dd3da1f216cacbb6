"""A copy that the device has not begun when the interpreter ends."""

import os

import pytest


@pytest.mark.skipif("USMCL_STRICT" not in os.environ, reason="it needs the strict layer")
def test_host_arrays_in_a_copy_outlast_the_interpreter(run):
    result = run("""
        import ctypes, os, numpy as np, usmcl
        libc, layer = ctypes.CDLL(None), ctypes.CDLL(os.environ["OPENCL_LAYERS"])
        ctx = usmcl.Context()
        x = ctx.zeros(40 << 20, "u1")
        layer.strict_set(b"hold=all")
        # An array of this size goes back to the system when it is freed, so a late write faults.
        ctx.copy_async(np.empty(x.size, "u1"), x)
        # The device goes on inside exit(), just before the library waits for it.
        libc.strdup.restype = ctypes.c_void_p
        setting = ctypes.c_void_p(libc.strdup(b"hold=flush"))
        libc.__cxa_thread_atexit_impl(layer.strict_set, setting, layer.strict_set)
        """)
    assert result.stderr == ""
