#include "kreco/pixels/kernels/detector.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "kreco/core/teams/huge_pages.hpp"

namespace kreco::pixels {
namespace {

KeyLayout make_key_layout(const std::vector<Sensor>& sensors) {
  unsigned rows = 1;
  unsigned columns = 1;
  for (const Sensor& sensor : sensors) {
    rows = std::max<unsigned>(rows, sensor.u.pixels);
    columns = std::max<unsigned>(columns, sensor.v.pixels);
  }
  constexpr int key_bits = 31;
  const int row_bits = static_cast<int>(std::bit_width(rows));
  // The largest sensors leave no spare column, and need none: each of their modules has a tile to itself.
  const int pixel_bits = std::min(row_bits + static_cast<int>(std::bit_width(columns)), key_bits);
  return {row_bits, pixel_bits, key_bits - pixel_bits};
}

struct StripTables {
  std::vector<Strip> strips;
  std::vector<float> variances;

  void add(const SensorAxis& axis) {
    const std::size_t first = strips.size();
    const auto steps = [&](int pixel) { return static_cast<int>(steps_per_pitch * axis.width(pixel)); };
    int edge = 0;
    for (int pixel = 0; pixel < axis.pixels; ++pixel) edge -= steps(pixel) / 2;
    for (int pixel = 0; pixel < axis.pixels; edge += steps(pixel++)) {
      variances.push_back(axis.errors.empty()
                              ? square(axis.pitch) / 12
                              : square(axis.errors[std::min<std::size_t>(pixel, axis.errors.size() - 1)]));
      const bool is_outermost = pixel == 0 || pixel == axis.pixels - 1;
      const bool is_big = axis.big_error > 0 && axis.width(pixel) > 1;
      strips.push_back({edge, edge + steps(pixel), is_outermost ? square(axis.edge_error) : -1.0f,
                        is_big ? square(axis.big_error) : variances[first]});
    }
  }
};

struct Design {
  const Sensor* sensor;
  int first_strip;
};

Readout make_readout(const Module& module, const Design& design, const GainIndex& gains) {
  const Sensor& sensor = *design.sensor;
  return {sensor.u.pixels,
          sensor.v.pixels,
          {module.gain, module.pedestal},
          to_float(sensor.kink),
          sensor.kink_slope - 1,
          sensor.charge_scale,
          sensor.charge_offset,
          to_float(sensor.pixel_charge_min),
          sensor.cluster_charge_min,
          design.first_strip,
          gains};
}

Placement make_placement(const Module& module, const Sensor& sensor, const std::array<float, 3>& origin) {
  const auto copy = [](const std::array<float, 3>& a) { return Array<float, 3>{a[0], a[1], a[2]}; };
  const auto wide = [](float value) { return static_cast<double>(value); };
  double along_u = 0;
  double along_v = 0;
  double along_normal = 0;
  for (int k = 0; k < 3; ++k) {
    const int i = (k + 1) % 3;
    const int j = (k + 2) % 3;
    const double offset = wide(origin[k]) - wide(module.centre[k]);
    along_u += offset * wide(module.u[k]);
    along_v += offset * wide(module.v[k]);
    along_normal += offset * (wide(module.u[i]) * wide(module.v[j]) - wide(module.u[j]) * wide(module.v[i]));
  }
  return {{copy(module.u), sensor.u.pitch / steps_per_pitch, module.lorentz_u, static_cast<float>(along_u)},
          {copy(module.v), sensor.v.pitch / steps_per_pitch, module.lorentz_v, static_cast<float>(along_v)},
          copy(module.centre),
          sensor.thickness / static_cast<float>(along_normal)};
}

/// Adds a member to the word that holds it. Members come in rising order.
void insert(SparseWord& word, int member, std::size_t place) {
  if (word.present == 0) word.first_place = static_cast<int>(place);
  word.present |= 1U << (member & 31);
}

}  // namespace

GainTableBuilder::GainTableBuilder(std::vector<Gain> gains) : gains_(std::move(gains)) {
  std::ranges::sort(gains_, {}, [](const Gain& gain) { return std::tuple{gain.module, gain.column, gain.block}; });
}

GainIndex GainTableBuilder::add_module(int module, const Sensor& sensor) {
  const auto gains = std::ranges::equal_range(gains_, module, {}, &Gain::module);
  if (gains.empty()) return {};
  GainIndex index{.first_word = static_cast<int>(columns_.size()),
                  .rows_per_block = sensor.rows_per_block(),
                  .words_per_column = divide_up(sensor.blocks(), 32)};
  columns_.resize(columns_.size() + divide_up(sensor.v.pixels, 32));
  for (int column = -1; const Gain& gain : gains) {
    if (std::exchange(column, gain.column) != gain.column) {
      index.low_digits |= 1 << (column & 31);
      index.high_digits |= 1 << (column >> 5 & 31);
      insert(columns_[index.first_word + column / 32], column, blocks_.size());
      blocks_.resize(blocks_.size() + index.words_per_column);
    }
    insert(blocks_[blocks_.size() - index.words_per_column + gain.block / 32], gain.block, responses_.size());
    responses_.push_back({gain.gain, gain.pedestal});
  }
  return index;
}

GainTable GainTableBuilder::finish() const {
  return {copy_to_device<SparseWord>("kreco::pixels::gain_columns", columns_),
          copy_to_huge_pages<SparseWord>("kreco::pixels::gain_blocks", blocks_),
          copy_to_huge_pages<Response>("kreco::pixels::responses", responses_)};
}

Readout read_back_readout(const Exec& exec, const Detector& detector, int id) {
  int rank = 0;
  Kokkos::parallel_reduce(
      "kreco::pixels::look_up", Range(exec, 0, 1), KOKKOS_LAMBDA(int, int& found) { found += detector.rank_of(id); },
      rank);
  return read_back(exec, detector.readouts.data() + rank);
}

Detector make_detector(const Conditions& conditions, const Parameters& parameters) {
  StripTables tables;
  std::unordered_map<int, Design> designs;
  for (const Sensor& sensor : conditions.sensors) {
    designs[sensor.sensor] = {&sensor, static_cast<int>(tables.strips.size())};
    tables.add(sensor.u);
    tables.add(sensor.v);
  }

  std::vector<Module> modules = conditions.modules;
  std::ranges::sort(modules, {}, &Module::module);
  GainTableBuilder gains(conditions.gains);
  std::vector<std::uint32_t> ids;
  std::vector<Readout> readouts;
  std::vector<Placement> placements;
  for (const Module& module : modules) {
    const Design& design = designs.at(module.sensor);
    ids.push_back(static_cast<std::uint32_t>(module.module));
    readouts.push_back(make_readout(module, design, gains.add_module(module.module, *design.sensor)));
    placements.push_back(make_placement(module, *design.sensor, parameters.origin));
  }
  readouts.push_back({});

  return {make_key_layout(conditions.sensors),
          IdIndex("kreco::pixels::ranks", ids),
          copy_to_device<Readout>("kreco::pixels::readouts", readouts),
          copy_to_device<std::uint32_t>("kreco::pixels::ids", ids),
          copy_to_device<Placement>("kreco::pixels::placements", placements),
          copy_to_device<Strip>("kreco::pixels::strips", tables.strips),
          copy_to_device<float>("kreco::pixels::variances", tables.variances),
          gains.finish()};
}

}  // namespace kreco::pixels
