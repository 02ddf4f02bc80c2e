#include "kreco/core/teams/id_index.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace kreco {

IdIndex::IdIndex(const std::string& label, std::span<const std::uint32_t> ids) {
  // Small ids are their own slots, and never collide. Others are scattered by the golden ratio.
  constexpr std::size_t most_direct_slots = std::size_t{1} << 18;
  const std::size_t largest = ids.empty() ? 0 : std::ranges::max(ids);
  const bool direct = largest + 2 <= most_direct_slots;
  multiplier_ = direct ? std::uint64_t{1} << 32 : 0x9e3779b97f4a7c15;
  mask_ = std::bit_ceil(std::max(direct ? largest + 2 : 0, 2 * ids.size())) - 1;

  std::vector<Slot> slots(mask_ + 1, {0, absent});
  for (int place = 0; const std::uint32_t id : ids) slots[probe(slots.data(), id)] = {id, place++};
  slots_ = copy_to_device<Slot>(label, slots);
}

}  // namespace kreco
