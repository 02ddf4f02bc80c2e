# kreco's dependencies for a GPU. See docs/backends.md.
#   spack env activate . && spack install
spack:
  specs:
    # For an AMD card: +rocm amdgpu_target=gfx90a, in place of +cuda +wrapper +cuda_constexpr cuda_arch=90.
    - "kokkos@5: cxxstd=20 +openmp +cuda +wrapper +cuda_constexpr cuda_arch=90"
    - kokkos-kernels
    - eigen
    - hdf5 ~mpi
    - liblzf
    - yaml-cpp
    - nlohmann-json
    - xxhash
    - cli11
    - "fmt@9:"
    - catch2@3
    - benchmark
    - openmpi
    - "cmake@3.25:"
    - ninja
  concretizer:
    unify: true
  view: true
