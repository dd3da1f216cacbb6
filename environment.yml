# The tools and CPU drivers that ./dev installs.
name: usmcl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12.15
  - numpy=2.5.4
  - pocl-cpu=7.1
  - intel-opencl-rt=2025.3.2
  - julia=1.12.5
  - ocl-icd=2.3.4
  - opencl-headers=2025.06.13
  - check=0.15.2
  - libffi=3.7.0
  - pkg-config=0.29.2
  - cmake=4.4.4
  - ninja=1.13.2
  - clang=19.1.7
  - clang-tools=19.1.7
  - compiler-rt=19.1.7
  - python-clang=19.1.7
  - pytest=9.1.1
  - ruff=0.16.9
  - mypy=1.20.0
  - pyopencl=2026.1.1
  - scikit-build-core=1.1.1
  - mpi4py=4.1.2
  - mpich=5.0.0
  - matplotlib-base=3.11.2
