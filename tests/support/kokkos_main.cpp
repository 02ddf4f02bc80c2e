#include <cstdio>
#include <exception>

#include <catch2/catch_session.hpp>

#include "kreco/core/machine.hpp"

int main(int argc, char** argv) try {
  const kreco::Runtime runtime(kreco::take_kokkos_flags(argc, argv));
  return Catch::Session().run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
