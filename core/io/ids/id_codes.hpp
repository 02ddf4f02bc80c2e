#pragma once

#include <string>

#include "kreco/core/io/ids/id_map.hpp"
#include "kreco/core/io/ids/id_widths.hpp"

namespace kreco::io {

/// Small numbers that stand for wide ids. Ids that are added between two calls of settle() get codes in their own
/// order, so an algorithm sorts and breaks ties as it would with the ids. Narrow kinds have no codes.
class IdCodes {
 public:
  /// The number of codes of each kind.
  using Sizes = std::array<int, id_kinds>;

  explicit IdCodes(const IdWidths& widths = {}) : widths_(widths) {}

  [[nodiscard]] const IdWidths& widths() const { return widths_; }

  /// Notes the ids of a table whose schema is widened. The new ones have no codes before settle().
  void add(const Table& stored);
  void settle();

  [[nodiscard]] const Sizes& sizes() const { return settled_; }
  /// Forgets the codes that have come since the sizes were these.
  void truncate(const Sizes& sizes);

  // These two give the second table the rows of the first. It borrows all columns but those of wide ids.
  void encode(const Table& stored, Table& coded) const;
  /// `which` leaves out the kinds that an algorithm has numbered itself.
  void decode(const Table& coded, Table& stored, const IdWidths& which) const;

  /// With ids in place of the codes that follow the name of their kind, as in "module 3 is repeated".
  [[nodiscard]] std::string decoded(std::string message) const;
  /// Likewise for a code that opens a complaint about a column of ids.
  [[nodiscard]] RowError decoded(const RowError& error) const;

 private:
  [[nodiscard]] const IdMap& map_of(IdKind kind) const { return maps_[static_cast<std::size_t>(kind)]; }

  IdWidths widths_;
  std::array<IdMap, id_kinds> maps_;
  Sizes settled_{};
};

}  // namespace kreco::io
