#include <limits>

#include "kreco/simulation/pixels/geometry.hpp"

namespace kreco::simulation {
namespace {

struct LayerRow {
  int layer;
  float rz_tolerance;
  float d0_max;
};

struct PairRow {
  int inner;
  int outer;
  int start;
  float phi_max;
  float inner_z_min;
  float inner_z_max;
  float dr_max;
  float size_min;
  float size_step_max;
  float size_slope;
  float size_miss_max;
};

std::vector<PairRow> phase1_pairs() {
  constexpr float none = std::numeric_limits<float>::infinity();
  std::vector<PairRow> pairs{{0, 1, 1, 0.05f, -20, 20, 20, 0, 3.5f, 0, none},
                             {1, 2, 1, 0.05f, -22, 22, 20, 0, 2.5f, 0, none},
                             {2, 3, 0, 0.06f, -22, 22, 20, 0, 2.5f, 0, none},
                             {0, 2, 1, 0.05f, -20, 20, 20, 0, 3.5f, 0, none},
                             {1, 3, 1, 0.05f, -22, 22, 20, 0, 2.5f, 0, none}};
  const std::vector<PairRow> forward{
      {0, 4, 1, 0.07f, 0, 30, 9, 4.5f, none, 1.9f, 2.5625f}, {1, 4, 1, 0.06f, 10, 30, 7, 3.5f, none, 1.9f, 2.5625f},
      {2, 4, 0, 0.06f, 15, 30, 6, 0, none, 1.9f, 2.5625f},   {0, 5, 1, 0.05f, 0, 30, 9, 4.5f, none, 1.9f, 2.5625f},
      {4, 5, 1, 0.05f, -70, 70, 5, 0, none, 0, none},        {5, 6, 0, 0.05f, -70, 70, 5, 0, none, 0, none},
      {4, 6, 1, 0.05f, -70, 70, 9, 0, none, 0, none}};
  const auto mirrored = [](int layer) { return layer < pixel_barrel_layers ? layer : layer + 3; };
  for (const PairRow& pair : forward) {
    PairRow backward = pair;
    backward.inner = mirrored(pair.inner);
    backward.outer = mirrored(pair.outer);
    backward.inner_z_min = -pair.inner_z_max;
    backward.inner_z_max = 0 - pair.inner_z_min;
    pairs.insert(pairs.end(), {pair, backward});
  }
  return pairs;
}

}  // namespace

std::vector<io::Table> cms_layer_cuts() {
  std::vector<LayerRow> layers(10);
  for (int layer = 0; LayerRow & row : layers) {
    row = {layer, (layer < pixel_barrel_layers ? 0.002f : 0.003f) / 0.9f, layer == 0 ? 0.15f : 0.25f};
    ++layer;
  }
  std::vector<io::Table> tables;
  tables.push_back(io::RecordLayout<LayerRow>("layers")
                       .column("layer", &LayerRow::layer)
                       .column("rz_tolerance", &LayerRow::rz_tolerance)
                       .column("d0_max", &LayerRow::d0_max)
                       .to_table(layers));
  tables.push_back(io::RecordLayout<PairRow>("layer_pairs")
                       .column("inner", &PairRow::inner)
                       .column("outer", &PairRow::outer)
                       .column("start", &PairRow::start)
                       .column("phi_max", &PairRow::phi_max)
                       .column("inner_z_min", &PairRow::inner_z_min)
                       .column("inner_z_max", &PairRow::inner_z_max)
                       .column("dr_max", &PairRow::dr_max)
                       .column("size_min", &PairRow::size_min)
                       .column("size_step_max", &PairRow::size_step_max)
                       .column("size_slope", &PairRow::size_slope)
                       .column("size_miss_max", &PairRow::size_miss_max)
                       .to_table(phase1_pairs()));
  return tables;
}

}  // namespace kreco::simulation
