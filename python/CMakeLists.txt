# The Python package's compiled parts. pip builds this through scikit-build-core, as pyproject.toml says.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(nanobind CONFIG REQUIRED)

kreco_find_sources(sources module)
nanobind_add_module(_core NB_DOMAIN kreco NB_SUPPRESS_WARNINGS ${sources})
kreco_set_options(_core)
kreco_join_by_folder(_core ${sources})
target_link_libraries(_core PRIVATE kreco::embedded kreco::io Python::NumPy)
# So that nothing in the process can take the place of our copy of a function, such as one of fmt's.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

add_library(_vector_unit MODULE ../apps/vector_unit.cpp)
target_compile_definitions(_vector_unit PRIVATE KRECO_FOR_PYTHON)

get_target_property(programs programs MANUALLY_ADDED_DEPENDENCIES)
file(REAL_PATH "${Kokkos_DIR}/../.." kokkos_libraries)
set_target_properties(_core ${programs} PROPERTIES INSTALL_RPATH "${kokkos_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core _vector_unit DESTINATION kreco)
install(TARGETS ${programs} DESTINATION "${SKBUILD_SCRIPTS_DIR}")
install(DIRECTORY ../configs DESTINATION kreco)

# The rest is for scripts/build-wheel, whose wheel goes to other systems.
if(NOT KRECO_WHEEL_NOTICES)
  return()
endif()
install(DIRECTORY "${KRECO_WHEEL_NOTICES}/" DESTINATION "${SKBUILD_METADATA_DIR}/licenses/third-party")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(older_glibc OBJECT module/older_glibc.c)
  set_target_properties(older_glibc PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_link_options(older_glibc INTERFACE LINKER:--wrap=hypot,--wrap=hypotf)
  foreach(target IN LISTS programs ITEMS _core)
    target_link_libraries(${target} PRIVATE older_glibc)
  endforeach()
endif()
