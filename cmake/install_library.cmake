# The algorithms, their headers and the CMake package.
include(CMakePackageConfigHelpers)

foreach(name IN LISTS KRECO_ALGORITHMS ITEMS base core polynomials)
  set_target_properties(kreco_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS kreco_${name} EXPORT kreco INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endforeach()

# The public headers: those directly in an algorithm's folder or in core/, and what they include.
function(kreco_install_headers folder destination)
  list(TRANSFORM ARGN PREPEND "${folder}/")
  list(TRANSFORM ARGN APPEND .hpp)
  file(GLOB headers CONFIGURE_DEPENDS ${ARGN})
  install(FILES ${headers} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/kreco/${destination}")
endfunction()

foreach(name IN LISTS KRECO_ALGORITHMS)
  kreco_install_headers(algorithms/${name} ${name} *)
endforeach()
kreco_install_headers(core core *)
kreco_install_headers(core/math core/math double_lanes lane_indices lane_shuffles lanes)
kreco_install_headers(core/teams core/teams id_index)
kreco_install_headers(core/polynomials core/polynomials axis bundle definition evaluate fit forms mixed_evaluator
                      polynomial precision shape)

# Inline code must see the lanes that the libraries were built with. A Kokkos that was built for an architecture passes
# that on by itself. Debian's was not, so its architecture came from our flags.
if(CMAKE_CXX_FLAGS MATCHES "-DKOKKOS_ARCH_")
  string(REGEX MATCHALL "-march=[^ ]+|-DKOKKOS_ARCH_[^ ]+" architecture "${CMAKE_CXX_FLAGS}")
  foreach(flag IN LISTS architecture)
    target_compile_options(kreco_core INTERFACE "$<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:${flag}>>")
  endforeach()
endif()

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/kreco")
set(generated "${PROJECT_BINARY_DIR}/installed")
string(REGEX MATCH "^[0-9]+\\.[0-9]+" kokkos_release "${Kokkos_VERSION}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/kreco-config.cmake.in" "${generated}/kreco-config.cmake" @ONLY)
write_basic_package_version_file("${generated}/kreco-config-version.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${generated}/kreco-config.cmake" "${generated}/kreco-config-version.cmake" DESTINATION "${package}")
install(EXPORT kreco NAMESPACE kreco:: FILE kreco-targets.cmake DESTINATION "${package}")
