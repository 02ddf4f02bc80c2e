#pragma once

// Files may give `track`, `hit`, `module` and `channel` 64 bits, where the algorithms take 32.
//
// Every job starts as if its ids were narrow, so such files cost nothing. A reader that meets a wide id throws a
// WideIdError, and with_wide_ids() starts the job again. That kind of id is then replaced by codes: see id_codes.hpp.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/table.hpp"

namespace kreco::io {

enum class IdKind : std::uint8_t { track, hit, module, channel };
inline constexpr std::size_t id_kinds = 4;

/// Of `hit`, of `seed_channel`, of `neighbours_3` and so on.
std::optional<IdKind> id_kind(std::string_view column);

/// Whether -1 in this column stands for no id. Among unsigned ids it is stored with all bits set.
bool may_have_no_id(std::string_view column);

/// How each kind of id is stored.
class IdWidths {
 public:
  enum class Width : std::uint8_t { narrow, int64, uint64 };

  [[nodiscard]] Width& operator[](IdKind kind) { return widths_[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] Width operator[](IdKind kind) const { return widths_[static_cast<std::size_t>(kind)]; }
  bool operator==(const IdWidths&) const = default;

  /// The kind of a column of wide ids.
  [[nodiscard]] std::optional<IdKind> wide_kind(std::string_view column) const;
  [[nodiscard]] bool has_wide(const Schema& schema) const;
  /// With its wide ids in their stored type.
  [[nodiscard]] Schema widened(Schema schema) const;

  /// Takes the later Width of each kind. False if that changes nothing.
  bool widen_to(const IdWidths& other);

 private:
  std::array<Width, id_kinds> widths_{};
};

/// A part of any exception after which the job may succeed with wider ids.
struct WiderIdsWanted {
  IdWidths widths;
};

class WideIdError : public RowError, public WiderIdsWanted {
 public:
  WideIdError(const RowError& error, const IdWidths& wanted) : RowError(error), WiderIdsWanted{wanted} {}
};

/// For a reader, where a value does not fit its type. Throws the error, as a WideIdError if the value is a wide id.
[[noreturn]] void refuse_number(const RowError& error, std::string_view value);

/// Calls `job` with narrow ids, and again whenever it throws for the lack of wider ones.
void with_wide_ids(const std::function<void(const IdWidths&)>& job);

}  // namespace kreco::io
