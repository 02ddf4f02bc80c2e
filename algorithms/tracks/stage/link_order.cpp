#include "kreco/tracks/stage/link_order.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace kreco::tracks {

Count count_inward_tracks(const io::EventBatch& hits, const io::EventBatch& links,
                          const std::array<float, 3>& beam_spot) {
  constexpr std::size_t most_tracks = 64;
  const std::size_t event = std::ranges::upper_bound(links.offsets, 0) - links.offsets.begin() - 1;
  const auto track = links.table.column<int>("track");
  const auto hit = links.table.column<int>("hit");
  const auto order = links.table.column<int>("order");
  std::map<int, std::map<int, int>> hits_in_order;
  for (int row = 0; row < links.offsets[event + 1]; ++row) {
    if (hits_in_order.size() < most_tracks || hits_in_order.contains(track[row])) {
      hits_in_order[track[row]][order[row]] = hit[row];
    }
  }

  const auto ids = hits.table.column<int>("hit");
  const auto x = hits.table.column<float>("x");
  const auto y = hits.table.column<float>("y");
  const auto radius_of = [&](int id) {
    const auto row = std::find(ids.begin() + hits.offsets[event], ids.end(), id) - ids.begin();
    return std::hypot(x[row] - beam_spot[0], y[row] - beam_spot[1]);
  };
  const std::size_t inward = std::ranges::count_if(hits_in_order, [&](const auto& each) {
    return radius_of(each.second.rbegin()->second) < radius_of(each.second.begin()->second);
  });
  return {"", inward, hits_in_order.size(), Warn::if_most,
          "sampled tracks lead inwards, which reverses their charge and direction. Column order must rise outwards"};
}

}  // namespace kreco::tracks
