#include "kreco/core/io/ids/id_codes.hpp"

#include <algorithm>
#include <limits>

#include "kreco/core/io/numbers.hpp"

namespace kreco::io {
namespace {

constexpr int no_id = -1;

/// A column of wide ids, by their bits.
class StoredIds {
 public:
  StoredIds(const Table& table, std::size_t place) {
    const Field& field = table.schema().fields[place];
    bits = {reinterpret_cast<const std::uint64_t*>(table.bytes(place)), table.rows() * field.width};
    may_be_none_ = may_have_no_id(field.name);
    // Any negative `true_track` marks noise.
    const bool takes_negatives = field.type == Type::int64 && id_kind(field.name) == IdKind::track;
    least_none_ = takes_negatives ? std::uint64_t{1} << 63 : std::numeric_limits<std::uint64_t>::max();
  }

  [[nodiscard]] bool is_none(std::uint64_t id) const { return may_be_none_ && id >= least_none_; }

  std::span<const std::uint64_t> bits;

 private:
  bool may_be_none_;
  std::uint64_t least_none_;
};

/// Has `to` borrow the columns of `from`, and calls convert(place, kind) for those of wide ids instead.
template <class Convert>
void convert_ids(const Table& from, Table& to, const IdWidths& widths, const Convert& convert) {
  to.resize(0);
  to.resize(from.rows());
  for (std::size_t place = 0; place < to.schema().fields.size(); ++place) {
    const std::string& name = to.schema().fields[place].name;
    if (const auto kind = widths.wide_kind(name)) {
      convert(place, *kind);
    } else {
      to.borrow(name, from);
    }
  }
}

}  // namespace

void IdCodes::add(const Table& stored) {
  for (std::size_t place = 0; place < stored.schema().fields.size(); ++place) {
    const auto kind = widths_.wide_kind(stored.schema().fields[place].name);
    if (!kind) continue;
    IdMap& map = maps_[static_cast<std::size_t>(*kind)];
    const StoredIds ids(stored, place);
    for (const std::uint64_t id : ids.bits) {
      if (!ids.is_none(id)) map.add(id);
    }
  }
}

void IdCodes::settle() {
  for (std::size_t kind = 0; kind < id_kinds; ++kind) {
    IdMap& map = maps_[kind];
    const std::uint64_t sign =
        widths_[static_cast<IdKind>(kind)] == IdWidths::Width::int64 ? std::uint64_t{1} << 63 : 0;
    std::vector<std::uint64_t> fresh(map.ids().begin() + settled_[kind], map.ids().end());
    std::ranges::sort(fresh, {}, [sign](std::uint64_t id) { return id ^ sign; });
    map.truncate(settled_[kind]);
    for (const std::uint64_t id : fresh) map.add(id);
    settled_[kind] = map.size();
  }
}

void IdCodes::truncate(const Sizes& sizes) {
  for (std::size_t kind = 0; kind < id_kinds; ++kind) maps_[kind].truncate(sizes[kind]);
  settled_ = sizes;
}

void IdCodes::encode(const Table& stored, Table& coded) const {
  convert_ids(stored, coded, widths_, [&](std::size_t place, IdKind kind) {
    const StoredIds ids(stored, place);
    const IdMap& map = map_of(kind);
    with_type(coded.schema().fields[place].type, [&]<class Code>(Code) {
      std::ranges::transform(ids.bits, reinterpret_cast<Code*>(coded.bytes(place)), [&](std::uint64_t id) {
        return static_cast<Code>(ids.is_none(id) ? no_id : map.find(id));
      });
    });
  });
}

void IdCodes::decode(const Table& coded, Table& stored, const IdWidths& which) const {
  convert_ids(coded, stored, which, [&](std::size_t place, IdKind kind) {
    const Field& field = coded.schema().fields[place];
    const std::span<const std::uint64_t> ids = map_of(kind).ids();
    with_type(field.type, [&]<class Code>(Code) {
      std::ranges::transform(coded.column<Code>(field.name), reinterpret_cast<std::uint64_t*>(stored.bytes(place)),
                             [&](Code value) {
                               const auto code = static_cast<int>(value);
                               return code < 0 ? static_cast<std::uint64_t>(no_id) : ids[code];
                             });
    });
  });
}

std::string IdCodes::decoded(std::string message) const {
  for (std::size_t word = 0, space = 0; (space = message.find(' ', word)) != std::string::npos; word = space + 1) {
    const auto kind = widths_.wide_kind(std::string_view(message).substr(word, space - word));
    if (!kind) continue;
    const std::size_t length = std::min(message.find_first_of(" ,", space + 1), message.size()) - space - 1;
    const int code = parse_number<int>(std::string_view(message).substr(space + 1, length)).value_or(no_id);
    if (code < 0 || code >= map_of(*kind).size()) continue;
    const std::uint64_t id = map_of(*kind).ids()[code];
    const bool is_signed = widths_[*kind] == IdWidths::Width::int64;
    message.replace(space + 1, length, is_signed ? std::to_string(static_cast<std::int64_t>(id)) : std::to_string(id));
  }
  return message;
}

RowError IdCodes::decoded(const RowError& error) const {
  const std::string complaint = decoded(error.column() + " " + error.complaint()).substr(error.column().size() + 1);
  return {error.table(), error.row(), error.column(), complaint, error.line()};
}

}  // namespace kreco::io
