#include "kreco/core/io/ids/id_map.hpp"

#include <algorithm>

#include "kreco/core/errors.hpp"

namespace kreco::io {

void IdMap::truncate(int size) {
  if (size == 0 && 32 * ids_.size() > slots_.size()) {
    std::ranges::fill(slots_, absent);
    ids_.clear();
  }
  // No search passes over the slot of the latest id, so that slot can simply be vacated.
  for (; this->size() > size; ids_.pop_back()) slots_[probe(ids_.back())] = absent;
}

void IdMap::grow() {
  if (++bits_ > 32) throw InputError("there are over 2^30 different ids of one kind");
  slots_.assign(std::size_t{1} << bits_, absent);
  for (int number = 0; number < size(); ++number) slots_[probe(ids_[number])] = number;
}

}  // namespace kreco::io
