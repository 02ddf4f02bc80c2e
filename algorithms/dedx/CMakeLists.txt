kreco_add_algorithm(dedx)
target_link_libraries(kreco_dedx PUBLIC kreco::polynomials)
