#include <catch2/catch_session.hpp>

#include "kreco/core/machine.hpp"

int main(int argc, char** argv) {
  const kreco::Runtime runtime(kreco::take_kokkos_flags(argc, argv));
  return Catch::Session().run(argc, argv);
}
