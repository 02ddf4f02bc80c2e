#include "kreco/core/io/ids/id_widths.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "kreco/core/io/numbers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {

std::optional<IdKind> id_kind(std::string_view column) {
  const std::string name = lower_case(column);
  if (name == "track" || name == "true_track") return IdKind::track;
  if (name == "hit") return IdKind::hit;
  if (name == "module") return IdKind::module;
  if (name == "channel" || name == "seed_channel" || name == "topo" || name.starts_with("neighbour"))
    return IdKind::channel;
  return std::nullopt;
}

bool may_have_no_id(std::string_view column) {
  const std::string name = lower_case(column);
  return name == "true_track" || name.starts_with("neighbour");
}

std::optional<IdKind> IdWidths::wide_kind(std::string_view column) const {
  if (*this == IdWidths()) return std::nullopt;
  const std::optional<IdKind> kind = id_kind(column);
  return kind && (*this)[*kind] != Width::narrow ? kind : std::nullopt;
}

bool IdWidths::has_wide(const Schema& schema) const {
  return std::ranges::any_of(schema.fields, [&](const Field& field) { return wide_kind(field.name).has_value(); });
}

Schema IdWidths::widened(Schema schema) const {
  for (Field& field : schema.fields) {
    if (const auto kind = wide_kind(field.name))
      field.type = (*this)[*kind] == Width::int64 ? Type::int64 : Type::uint64;
  }
  return schema;
}

bool IdWidths::widen_to(const IdWidths& other) {
  const IdWidths before = *this;
  for (std::size_t kind = 0; kind < id_kinds; ++kind) widths_[kind] = std::max(widths_[kind], other.widths_[kind]);
  return *this != before;
}

void refuse_number(const RowError& error, std::string_view value) {
  const std::optional<IdKind> kind = id_kind(error.column());
  const bool is_signed = parse_number<std::int64_t>(value).has_value();
  if (!kind || parse_number<int>(value) || (!is_signed && !parse_number<std::uint64_t>(value))) throw error;
  IdWidths wanted;
  wanted[*kind] = is_signed ? IdWidths::Width::int64 : IdWidths::Width::uint64;
  throw WideIdError(error, wanted);
}

void with_wide_ids(const std::function<void(const IdWidths&)>& job) {
  for (IdWidths widths;;) {
    try {
      job(widths);
      return;
    } catch (const WiderIdsWanted& wanted) {
      if (!widths.widen_to(wanted.widths)) throw;
    }
  }
}

}  // namespace kreco::io
