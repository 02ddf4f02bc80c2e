#include "kreco/simulation/clusters/calorimeters.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kreco/simulation/elementary.hpp"

namespace kreco::simulation {
namespace {

using clusters::Channel;
using clusters::no_neighbour;

constexpr double full_turn = 2 * std::numbers::pi;

int wrap(int index, int size) { return (index % size + size) % size; }
int floor_of(double value) { return static_cast<int>(std::floor(value)); }

Channel channel_on_ring(std::size_t number, int layer, int depth, double rho, double eta, double phi) {
  return {static_cast<std::int64_t>(number),
          layer,
          depth,
          static_cast<float>(rho * portable::cos(phi)),
          static_cast<float>(rho * portable::sin(phi)),
          static_cast<float>(rho * portable::sinh(eta))};
}

/// Rings count from 1 on each side of z = 0, and the ring 0 of one side is the ring 1 of the other.
class Hcal : public Calorimeter {
 public:
  Hcal() {
    for (int ring = 0; ring <= 20; ++ring) edges_.push_back(0.087 * ring);
    edges_.insert(edges_.end(), {1.830, 1.930, 2.043, 2.172, 2.322, 2.500, 2.650, 2.868, 3.000});
    for (int ring = 1; ring <= rings; ++ring) {
      first_of_ring_.push_back(first_of_ring_.back() + depths_of(ring) * cells_of(ring));
    }
  }

  [[nodiscard]] std::vector<Channel> channels() const override {
    std::vector<Channel> all;
    for (const int side : {-1, 1}) {
      for (int ring = 1; ring <= rings; ++ring) {
        for (int depth = first_depth(ring); depth <= last_depth(ring); ++depth) {
          for (int k = 0; k < cells_of(ring); ++k) all.push_back(describe(side, ring, depth, k));
        }
      }
    }
    return all;
  }

  [[nodiscard]] std::optional<int> channel_at(double eta, double phi, double place) const override {
    const auto ring = static_cast<int>(std::ranges::upper_bound(edges_, std::abs(eta)) - edges_.begin());
    if (ring > rings || place >= 1) return std::nullopt;
    return number(eta < 0 ? -1 : 1, ring, first_depth(ring) + floor_of(place * depths_of(ring)),
                  floor_of(phi / full_turn * cells_of(ring)));
  }

 private:
  static constexpr int rings = 29;

  static int cells_of(int ring) { return ring <= 20 ? 72 : 36; }
  static int first_depth(int ring) { return ring == 17 ? 2 : 1; }
  static int depths_of(int ring) { return last_depth(ring) - first_depth(ring) + 1; }
  static int last_depth(int ring) {
    if (ring <= 16) return 4;
    if (ring == 17 || ring == rings) return 3;
    if (ring == 18) return 5;
    return ring <= 25 ? 6 : 7;
  }

  [[nodiscard]] int number(int side, int ring, int depth, int k) const {
    if (ring == 0) {
      side = -side;
      ring = 1;
    }
    if (ring > rings || depth < first_depth(ring) || depth > last_depth(ring)) return no_neighbour;
    return (side < 0 ? 0 : first_of_ring_.back()) + first_of_ring_[ring - 1] +
           (depth - first_depth(ring)) * cells_of(ring) + wrap(k, cells_of(ring));
  }

  static double endcap_z(int ring, int depth) {
    constexpr std::array outer{400.5, 409.7, 436.2, 463.0, 490.0, 525.0};
    constexpr std::array inner{400.5, 409.7, 427.5, 445.0, 463.0, 490.0, 525.0};
    if (ring == 16) return 418.8;
    return ring <= 25 ? outer.at(depth - 1) : inner.at(depth - 1);
  }

  [[nodiscard]] Channel describe(int side, int ring, int depth, int k) const {
    constexpr std::array barrel_radius{181.3, 190.6, 214.6, 244.6};
    const bool in_barrel = ring < 16 || (ring == 16 && depth < 4);
    const double eta = (edges_[ring - 1] + edges_[ring]) / 2;
    const double rho = in_barrel ? barrel_radius.at(depth - 1) : endcap_z(ring, depth) / portable::sinh(eta);
    Channel channel = channel_on_ring(number(side, ring, depth, k), in_barrel ? 0 : 1, depth, rho, side * eta,
                                      full_turn * (k + 0.5) / cells_of(ring));

    // Two cells of ring 20 face one of ring 21: the even one by a side, and the odd one by corners.
    const auto cell = [&](int on_ring, int index) -> std::int64_t {
      if (ring != 20 || on_ring != 21) return number(side, on_ring, depth, index);
      return index % 2 == 0 ? number(side, on_ring, depth, index / 2) : no_neighbour;
    };
    const int inward = ring == 21 ? 2 * k : k;
    channel.neighbours = {cell(ring, k - 1),     cell(ring, k + 1),          cell(ring - 1, inward),
                          cell(ring + 1, k),     cell(ring - 1, inward - 1), cell(ring - 1, inward + 1),
                          cell(ring + 1, k - 1), cell(ring + 1, k + 1)};
    return channel;
  }

  std::vector<double> edges_;  ///< in |eta|
  std::vector<int> first_of_ring_{0};
};

class Ecal : public Calorimeter {
 public:
  Ecal() {
    for (int row = 0; row < grid; ++row) {
      for (int column = 0; column < grid; ++column) {
        const double rho = portable::hypot(centre_of(column), centre_of(row));
        on_disk_.push_back(rho > 33 && rho < 148.6 ? disk_size_++ : -1);
      }
    }
  }

  [[nodiscard]] std::vector<Channel> channels() const override {
    std::vector<Channel> all;
    for (const int side : {-1, 1}) add_half_barrel(side, all);
    for (const int side : {-1, 1}) add_endcap(side, all);
    return all;
  }

  [[nodiscard]] std::optional<int> channel_at(double eta, double phi, double /*place*/) const override {
    const int side = eta < 0 ? -1 : 1;
    const int ring = std::max(1, floor_of((std::abs(eta) - first_eta) / eta_step + 1.5));
    if (ring <= rings) return in_barrel(side, ring, floor_of(phi / full_turn * crystals) + 10);
    const double rho = disk_z / portable::sinh(std::abs(eta));
    const int channel = in_endcap(side, floor_of(rho * portable::cos(phi) / pitch) + grid / 2,
                                  floor_of(rho * portable::sin(phi) / pitch) + grid / 2);
    return channel == no_neighbour ? std::nullopt : std::optional(channel);
  }

 private:
  static constexpr int rings = 85;
  static constexpr int crystals = 360;
  static constexpr double first_eta = 0.0117;
  static constexpr double eta_step = 0.01744;
  static constexpr int grid = 100;
  static constexpr double pitch = 3;
  static constexpr float disk_z = 320;

  static double centre_of(int index) { return pitch * (index + 0.5 - grid / 2.0); }

  /// As in the HCAL, the ring 0 is the other side's ring 1.
  static int in_barrel(int side, int ring, int k) {
    if (ring > rings) return no_neighbour;
    const bool is_negative = (side < 0) == (ring > 0);
    return ((is_negative ? 0 : rings) + std::max(ring, 1) - 1) * crystals + wrap(k, crystals);
  }

  [[nodiscard]] int in_endcap(int side, int column, int row) const {
    if (std::min(column, row) < 0 || std::max(column, row) >= grid || on_disk_[row * grid + column] < 0)
      return no_neighbour;
    return ecal_barrel_channels + (side < 0 ? 0 : disk_size_) + on_disk_[row * grid + column];
  }

  /// Links a crystal of a square grid to cell(i, j) of the eight around it.
  template <class CellAt>
  static void link(Channel& channel, int i, int j, const CellAt& cell) {
    channel.neighbours = {cell(i - 1, j),     cell(i + 1, j),     cell(i, j - 1),     cell(i, j + 1),
                          cell(i - 1, j - 1), cell(i + 1, j - 1), cell(i - 1, j + 1), cell(i + 1, j + 1)};
  }

  static void add_half_barrel(int side, std::vector<Channel>& all) {
    for (int ring = 1; ring <= rings; ++ring) {
      for (int k = 0; k < crystals; ++k) {
        all.push_back(channel_on_ring(all.size(), 0, 1, 129.5, side * (first_eta + eta_step * (ring - 1)),
                                      full_turn * (k - 9.5) / crystals));
        link(all.back(), k, ring, [&](int i, int j) { return in_barrel(side, j, i); });
      }
    }
  }

  void add_endcap(int side, std::vector<Channel>& all) const {
    for (int row = 0; row < grid; ++row) {
      for (int column = 0; column < grid; ++column) {
        const int channel = in_endcap(side, column, row);
        if (channel == no_neighbour) continue;
        all.push_back({channel, 1, 1, static_cast<float>(centre_of(column)), static_cast<float>(centre_of(row)),
                       static_cast<float>(side) * disk_z});
        link(all.back(), column, row, [&](int i, int j) { return in_endcap(side, i, j); });
      }
    }
  }

  std::vector<int> on_disk_;  ///< by place on the grid: a crystal's number within its endcap, or -1
  int disk_size_ = 0;
};

}  // namespace

std::unique_ptr<Calorimeter> make_calorimeter(clusters::Preset preset) {
  if (preset == clusters::Preset::hcal) return std::make_unique<Hcal>();
  return std::make_unique<Ecal>();
}

}  // namespace kreco::simulation
