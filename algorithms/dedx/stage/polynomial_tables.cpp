#include "kreco/dedx/stage/polynomial_tables.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "kreco/core/io/conditions.hpp"
#include "kreco/core/io/parts.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco::dedx {
namespace {

using namespace polynomials;

struct ShapeRow {
  std::uint32_t polynomial = 0;
  int dim = 0;
  int degree = 0;
  int interaction_only = 0;
  double scale = 1;
  double single_error = 0;
};

struct AxisRow {
  std::uint32_t polynomial = 0;
  int axis = 0;
  double min = 0;
  double max = 0;
  int vertices = 0;
};

struct CoefficientRow {
  std::uint32_t polynomial = 0;
  double value = 0;
};

auto shapes_layout() {
  return io::RecordLayout<ShapeRow>("polynomials")
      .column("polynomial", &ShapeRow::polynomial)
      .column("dim", &ShapeRow::dim)
      .column("degree", &ShapeRow::degree)
      .optional("interaction_only", &ShapeRow::interaction_only)
      .optional("scale", &ShapeRow::scale)
      .optional("single_error", &ShapeRow::single_error);
}

auto axes_layout() {
  return io::RecordLayout<AxisRow>("polynomial_axes")
      .column("polynomial", &AxisRow::polynomial)
      .column("axis", &AxisRow::axis)
      .column("min", &AxisRow::min)
      .column("max", &AxisRow::max)
      .column("vertices", &AxisRow::vertices);
}

auto coefficients_layout() {
  return io::RecordLayout<CoefficientRow>("polynomial_coefficients")
      .column("polynomial", &CoefficientRow::polynomial)
      .column("value", &CoefficientRow::value);
}

/// A row of a table, to blame.
struct Place {
  const std::string& location;
  std::size_t row;

  void refuse(const std::optional<Flaw>& flaw) const {
    if (flaw) throw RowError(location, row, flaw->member, flaw->complaint);
  }

  [[nodiscard]] Definition& find(Catalogue& catalogue, std::uint32_t id) const {
    if (const auto place = catalogue.find(id)) return catalogue.definitions[*place];
    throw unknown_polynomial(location, row, id);
  }
};

/// Calls visit(record, Place) for each row whose polynomial is not above `last_id`.
template <class Record, class Visit>
void for_each_row(const io::DatasetReader& dataset, const io::RecordLayout<Record>& layout, std::uint32_t last_id,
                  const Visit& visit) {
  const std::string location = dataset.location(layout.schema().name);
  for (std::size_t row = 0; const Record& record : io::read_records(dataset, layout)) {
    if (record.polynomial <= last_id) visit(record, Place{location, row});
    ++row;
  }
}

/// Adds adjacent coefficients of one polynomial, the first of which is at `place`.
template <class Real>
void add_coefficients(std::span<const double> values, const Place& place, Definition& definition) {
  if (const auto bad = first_not_finite<Real>(values)) {
    Place{place.location, place.row + *bad}.refuse(find_flaw<Real>("value", values[*bad]));
  }
  // With a limit, since the grid may claim far more than the table has.
  definition.coefficients.reserve(std::min(cell_count(definition.grid) * definition.shape.terms(), 1 << 22));
  definition.coefficients.insert(definition.coefficients.end(), values.begin(), values.end());
}

template <class Check>
void check_each(const io::DatasetReader& dataset, const Catalogue& catalogue, const Check& check) {
  const std::string location = dataset.location("polynomials");
  for (std::size_t k = 0; k < catalogue.ids.size(); ++k) {
    Place{location, catalogue.rows[k]}.refuse(check(catalogue.definitions[k]));
  }
}

template <class Real>
void read_axes(const io::DatasetReader& dataset, std::uint32_t last_id, Catalogue& catalogue) {
  std::set<std::pair<std::uint32_t, int>> seen;
  for_each_row(dataset, axes_layout(), last_id, [&](const AxisRow& row, const Place& place) {
    Definition& definition = place.find(catalogue, row.polynomial);
    const std::string of_polynomial = " polynomial " + std::to_string(row.polynomial);
    if (row.axis < 0 || row.axis >= definition.shape.dim) {
      place.refuse(
          Flaw{"axis", "must be from 0 to " + std::to_string(definition.shape.dim - 1) + " in" + of_polynomial});
    }
    if (!seen.emplace(row.polynomial, row.axis).second) {
      place.refuse(Flaw{"axis", std::to_string(row.axis) + " is repeated in" + of_polynomial});
    }
    const GridAxis axis{row.min, row.max, row.vertices};
    place.refuse(find_flaw<Real>(axis));
    const auto lower_axes = std::distance(seen.lower_bound({row.polynomial, 0}), seen.find({row.polynomial, row.axis}));
    definition.grid.insert(definition.grid.begin() + lower_axes, axis);
  });
}

template <class Real>
Catalogue read_shapes_and_grids(const io::DatasetReader& dataset, std::uint32_t last_id) {
  Catalogue catalogue;
  for_each_row(dataset, shapes_layout(), last_id, [&](const ShapeRow& row, const Place& place) {
    const Shape shape{row.dim, row.degree, row.interaction_only == 1};
    if (row.interaction_only != 0 && row.interaction_only != 1)
      place.refuse(Flaw{"interaction_only", "must be 0 or 1"});
    place.refuse(find_flaw(shape));
    const double single_error = std::isnan(row.single_error) ? 0 : row.single_error;
    if (!catalogue.add(row.polynomial, {.shape = shape, .scale = row.scale}, single_error, place.row)) {
      place.refuse(Flaw{"polynomial", std::to_string(row.polynomial) + " is repeated"});
    }
  });
  if (io::has_optional_table(dataset, "polynomial_axes")) read_axes<Real>(dataset, last_id, catalogue);
  check_each(dataset, catalogue, [](const Definition& each) { return find_flaw<Real>(each.shape, each.grid); });
  return catalogue;
}

}  // namespace

bool Catalogue::add(std::uint32_t id, Definition definition, double single_error, std::size_t row) {
  if (!places_.emplace(id, ids.size()).second) return false;
  ids.push_back(id);
  definitions.push_back(std::move(definition));
  single_errors.push_back(single_error);
  rows.push_back(row);
  return true;
}

std::optional<std::size_t> Catalogue::find(std::uint32_t id) const {
  const auto entry = places_.find(id);
  return entry == places_.end() ? std::nullopt : std::optional(entry->second);
}

bool Catalogue::has_grid() const {
  return std::ranges::any_of(definitions, [](const Definition& definition) { return !definition.grid.empty(); });
}

Catalogue read_shapes(const io::DatasetReader& dataset) { return read_shapes_and_grids<double>(dataset, largest_id); }

template <class Real>
Catalogue read_polynomials(const io::DatasetReader& dataset, std::uint32_t last_id) {
  Catalogue catalogue = read_shapes_and_grids<Real>(dataset, last_id);
  const io::Schema schema = coefficients_layout().schema();
  const std::string location = dataset.location(schema.name);
  const Definition* latest = nullptr;
  io::for_each_part(dataset, schema, [&](const io::Table& part, std::size_t first_row) {
    const std::span ids = part.column<std::uint32_t>("polynomial");
    for (std::size_t row = 0, end = 0; row < ids.size(); row = end) {
      while (end < ids.size() && ids[end] == ids[row]) ++end;
      if (ids[row] > last_id) continue;
      const Place place{location, first_row + row};
      Definition& definition = place.find(catalogue, ids[row]);
      if (std::exchange(latest, &definition) != &definition && !definition.coefficients.empty()) {
        place.refuse(
            Flaw{"polynomial", std::to_string(ids[row]) + " comes back after another. Its rows must be adjacent"});
      }
      add_coefficients<Real>(part.column<double>("value").subspan(row, end - row), place, definition);
    }
  });
  check_each(dataset, catalogue, [](const Definition& each) { return find_flaw<Real>(each); });
  return catalogue;
}

template Catalogue read_polynomials<float>(const io::DatasetReader&, std::uint32_t);
template Catalogue read_polynomials<double>(const io::DatasetReader&, std::uint32_t);

std::vector<io::Schema> polynomial_schemas(bool with_axes) {
  if (!with_axes) return {shapes_layout().schema(), coefficients_layout().schema()};
  return {shapes_layout().schema(), axes_layout().schema(), coefficients_layout().schema()};
}

std::vector<io::Table> polynomial_tables(const Catalogue& catalogue) {
  std::vector<ShapeRow> shapes;
  std::vector<AxisRow> axes;
  std::vector<CoefficientRow> coefficients;
  for (std::size_t place = 0; place < catalogue.ids.size(); ++place) {
    const std::uint32_t id = catalogue.ids[place];
    const auto& [shape, grid, values, scale] = catalogue.definitions[place];
    shapes.push_back(
        {id, shape.dim, shape.degree, static_cast<int>(shape.interaction_only), scale, catalogue.single_errors[place]});
    for (int number = 0; const GridAxis& axis : grid) axes.push_back({id, number++, axis.min, axis.max, axis.vertices});
    for (const double value : values) coefficients.push_back({id, value});
  }
  std::vector<io::Table> tables;
  tables.push_back(shapes_layout().to_table(std::move(shapes)));
  if (catalogue.has_grid()) tables.push_back(axes_layout().to_table(std::move(axes)));
  tables.push_back(coefficients_layout().to_table(std::move(coefficients)));
  return tables;
}

}  // namespace kreco::dedx
