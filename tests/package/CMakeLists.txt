# Built by scripts/check-install against an installed copy: the example, and a program that uses every target.
cmake_minimum_required(VERSION 3.25)
project(kreco_package_test LANGUAGES CXX)

add_subdirectory(../../examples/library example)

set(components candidates clusters dedx ecal pixels polynomials tracks vertices)
find_package(kreco REQUIRED COMPONENTS ${components})
list(TRANSFORM components PREPEND kreco::)
add_executable(every_target every_target.cpp)
target_link_libraries(every_target PRIVATE ${components})
# Results must not depend on how a caller compiles our headers.
target_compile_options(every_target PRIVATE -O2 -ffp-contract=fast)
