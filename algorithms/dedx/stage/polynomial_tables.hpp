#pragma once

// The three tables that hold polynomials. Errors name the dataset's table and row.

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "kreco/core/io/dataset.hpp"
#include "kreco/core/polynomials/definition.hpp"

namespace kreco::dedx {

/// Polynomials with their ids, in the order of the table `polynomials`.
class Catalogue {
 public:
  std::vector<std::uint32_t> ids;
  std::vector<polynomials::Definition> definitions;

  /// False if the id is there already.
  bool add(std::uint32_t id, polynomials::Definition definition);
  [[nodiscard]] std::optional<std::size_t> find(std::uint32_t id) const;
  [[nodiscard]] bool has_grid() const;

 private:
  std::unordered_map<std::uint32_t, std::size_t> places_;
};

/// Shapes and grids alone, for a fit.
Catalogue read_shapes(const io::DatasetReader& dataset);

/// Real is the precision in which they will be evaluated.
template <class Real>
Catalogue read_polynomials(const io::DatasetReader& dataset);

/// `polynomials`, `polynomial_axes` if it is wanted, and `polynomial_coefficients`.
std::vector<io::Schema> polynomial_schemas(bool with_axes);
std::vector<io::Table> polynomial_tables(const Catalogue& catalogue);

}  // namespace kreco::dedx
