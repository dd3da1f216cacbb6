# The tools and CPU drivers that ./dev installs.
name: usmcl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy
  - pocl-cpu=7.1
  - intel-opencl-rt
  - julia=1.12
  - ocl-icd
  - opencl-headers
  - check
  - libffi
  - pkg-config
  - cmake
  - ninja
  - clang=19
  - clang-tools=19
  - compiler-rt=19
  - python-clang=19
  - pytest
  - hypothesis
  - ruff
  - mypy
  - pyopencl
  - scikit-build-core
  - matplotlib-base
