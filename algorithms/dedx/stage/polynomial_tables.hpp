#pragma once

// The three tables that hold polynomials. Errors name the dataset's table and row.

#include <cstdint>
#include <limits>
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
  std::vector<double> single_errors;  ///< as polynomials::Fit records them; 0 if none did
  std::vector<std::size_t> rows;      ///< in the table that they were read from

  /// False if the id is there already.
  bool add(std::uint32_t id, polynomials::Definition definition, double single_error = 0, std::size_t row = 0);
  [[nodiscard]] std::optional<std::size_t> find(std::uint32_t id) const;
  [[nodiscard]] bool has_grid() const;

 private:
  std::unordered_map<std::uint32_t, std::size_t> places_;
};

inline constexpr std::uint32_t largest_id = std::numeric_limits<std::uint32_t>::max();

/// Shapes and grids alone, for a fit.
Catalogue read_shapes(const io::DatasetReader& dataset);

/// Real is the precision in which they will be evaluated. Those with an id above `last_id` are skipped unchecked.
template <class Real>
Catalogue read_polynomials(const io::DatasetReader& dataset, std::uint32_t last_id = largest_id);

/// `polynomials`, `polynomial_axes` if it is wanted, and `polynomial_coefficients`.
std::vector<io::Schema> polynomial_schemas(bool with_axes);
std::vector<io::Table> polynomial_tables(const Catalogue& catalogue);

}  // namespace kreco::dedx
