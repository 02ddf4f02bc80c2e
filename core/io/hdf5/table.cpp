#include "kreco/core/io/hdf5/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/format.h>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/columns.hpp"
#include "kreco/core/io/hdf5/virtual_sources.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io::hdf5 {
namespace {

[[noreturn]] void refuse_at(const std::string& place, const std::string& complaint) {
  throw InputError(place + ": " + complaint);
}

/// Call right after a member of a group has failed to open.
std::string why_unreachable(hid_t group, const std::string& name) {
  const std::string reason = last_error();
  H5L_info_t link{};
  const bool is_external = H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_EXTERNAL;
  return (is_external ? "it links to a file that is missing, locked or unreadable: " : "cannot be opened: ") + reason;
}

std::optional<Type> holding_type(hid_t stored) {
  const Handle base(H5Tget_class(stored) == H5T_ENUM ? H5Tget_super(stored) : H5Tcopy(stored));  // h5py's bool
  const std::size_t size = H5Tget_size(base);
  // Only damage gives these, and the library would try to convert them.
  if (size == 0 || size > 16) return std::nullopt;
  if (H5Tget_class(base) == H5T_FLOAT) return size <= 4 ? Type::float32 : Type::float64;
  if (H5Tget_class(base) != H5T_INTEGER || size > 8) return std::nullopt;
  if (H5Tget_sign(base) != H5T_SGN_NONE) return size <= 4 ? Type::int32 : Type::int64;
  if (size <= 2) return size == 1 ? Type::uint8 : Type::uint16;
  return size <= 4 ? Type::uint32 : Type::uint64;
}

StoredColumn column_of(const std::string& place, const std::string& name, hid_t value_type, hsize_t rows,
                       hsize_t width) {
  constexpr hsize_t widest = 1 << 20;
  const std::optional<Type> type = holding_type(value_type);
  if (!type) throw NoNumbersError(place, name);
  if (width == 0 || width > widest) refuse_at(place, fmt::format("it has {} entries in a row", width));
  std::size_t mantissa_bits = 0;
  if (is_real(*type)) H5Tget_fields(value_type, nullptr, nullptr, nullptr, nullptr, &mantissa_bits);
  const int digits = static_cast<int>(std::min<std::size_t>(mantissa_bits + 1, std::numeric_limits<double>::digits));
  return {
      {name, *type, static_cast<int>(width)}, H5Tget_size(value_type) > sizeof(double), rows, std::ldexp(1.0, digits)};
}

/// Rows, and entries in a row, of a space of one or two dimensions.
std::array<hsize_t, 2> extent_of(hid_t space, const std::string& place) {
  std::array<hsize_t, 2> extent{0, 1};
  std::array<hsize_t, 2> limit{0, 1};
  H5Sget_simple_extent_dims(space, extent.data(), limit.data());
  // The library would make up the rows that are not there.
  if (extent[0] > limit[0]) {
    refuse_at(place, fmt::format("it is corrupt: it claims {} rows of at most {}", extent[0], limit[0]));
  }
  return extent;
}

hid_t value_type_of(const StoredColumn& column) {
  return column.is_extended ? H5T_NATIVE_LDOUBLE : native_type(column.field.type);
}

/// Room to keep one row of compressed chunks between reads. Plain chunks are read straight into the table.
std::size_t cache_bytes(hid_t dataset, int width) {
  const Handle properties(H5Dget_create_plist(dataset));
  std::array<hsize_t, 2> chunk{};
  if (H5Pget_layout(properties) != H5D_CHUNKED || H5Pget_chunk(properties, 2, chunk.data()) < 0) return 0;
  const bool splits_rows = width > 1 && chunk[1] != static_cast<hsize_t>(width);
  const std::size_t row_bytes = width * H5Tget_size(Handle(H5Dget_type(dataset)));
  return H5Pget_nfilters(properties) > 0 || splits_rows ? 3 * chunk[0] * row_bytes : 0;
}

/// The name of a compression that the dataset has and the library has not.
std::optional<std::string> missing_filter(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  for (int index = 0; index < H5Pget_nfilters(properties); ++index) {
    std::array<char, 64> name{};
    std::size_t settings = 0;
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, index, nullptr, &settings, nullptr, name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) return fmt::format("{} {}", filter, quote(name.data()));
  }
  return std::nullopt;
}

/// Without a fill value, the library passes over a chunk that is not there, and the rows keep what the memory held.
bool lacks_chunks(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  H5D_fill_time_t fill_time = H5D_FILL_TIME_IFSET;
  H5Pget_fill_time(properties, &fill_time);
  if (fill_time != H5D_FILL_TIME_NEVER || H5Pget_layout(properties) != H5D_CHUNKED) return false;
  const Handle space(H5Dget_space(dataset));
  std::array<hsize_t, H5S_MAX_RANK> extent{};
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  H5Sget_simple_extent_dims(space, extent.data(), nullptr);
  hsize_t needed = 1;
  for (int axis = H5Pget_chunk(properties, H5S_MAX_RANK, chunk.data()); axis-- > 0;) {
    needed *= extent[axis] == 0 ? 0 : (extent[axis] - 1) / std::max<hsize_t>(chunk[axis], 1) + 1;
  }
  hsize_t stored = 0;
  return H5Dget_num_chunks(dataset, space, &stored) < 0 || stored < needed;
}

Handle open_with_cache(hid_t parent, const std::string& name, int width) {
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  const auto open = [&](std::size_t cache) {
    H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, cache, 1.0);
    return Handle(H5Dopen2(parent, name.c_str(), access));
  };
  Handle dataset = open(0);
  const std::size_t cache = cache_bytes(dataset, width);
  if (cache == 0) return dataset;
  // The cache is fixed by the first opening, so that must be over.
  dataset = Handle();
  return open(cache);
}

/// A dataset that is read some rows at a time.
class RowStream {
 public:
  RowStream(hid_t parent, const std::string& name, int width, std::string place)
      : dataset_(open_with_cache(parent, name, width)), slab_(dataset_, width), place_(std::move(place)) {
    if (lacks_chunks(dataset_)) refuse_at(place_, "it is corrupt or unfinished: some of its rows are not in the file");
    if (const auto reason = missing_source(dataset_)) {
      refuse_at(place_, "it is virtual, and " + *reason + ". Restore the source, or make the virtual dataset again");
    }
  }

  [[nodiscard]] hid_t dataset() const { return dataset_; }

  /// The library takes as long over a call as over 50 kB, so callers read many rows at once.
  void read(std::size_t first, std::size_t count, hid_t type, std::byte* destination) {
    slab_.select(first, count);
    if (H5Dread(dataset_, type, slab_.in_memory, slab_.in_file, H5P_DEFAULT, destination) >= 0) return;
    const std::string reason = last_error();
    const std::optional<std::string> filter = missing_filter(dataset_);
    refuse_at(place_,
              filter ? "its compression, filter " + *filter + ", is not installed. Use gzip, or set HDF5_PLUGIN_PATH"
                     : "cannot be read: " + reason);
  }

 private:
  Handle dataset_;
  Slab slab_;
  std::string place_;
};

/// Visits the first `most` values of a 1-D dataset. `record` is the type to read: `value`, or a compound of it alone.
void visit_stored_values(hid_t dataset, hid_t value, hid_t record, std::size_t most, const BytesVisitor& visit) {
  const Handle space(H5Dget_space(dataset));
  const bool is_scalar = holding_type(value) || H5Tget_class(value) == H5T_STRING;
  if (!is_scalar || H5Sget_simple_extent_ndims(space) != 1) return;
  const std::size_t rows = std::min<std::size_t>(most, H5Sget_simple_extent_npoints(space));
  const std::size_t size = H5Tget_size(record);
  const bool holds_pointers = H5Tis_variable_str(value) > 0;
  const std::size_t step = (std::size_t{1} << 20) / size + 1;
  Slab slab(dataset, 1);
  for (std::size_t first = 0; first < rows; first += step) {
    const std::size_t count = std::min(step, rows - first);
    slab.select(first, count);
    std::vector<char> bytes(count * size);
    if (H5Dread(dataset, record, slab.in_memory, slab.in_file, H5P_DEFAULT, bytes.data()) < 0) return;
    for (std::size_t row = 0; row < count; ++row) {
      if (!holds_pointers) {
        visit({&bytes[row * size], size});
        continue;
      }
      char* text = nullptr;
      std::memcpy(static_cast<void*>(&text), &bytes[row * size], sizeof text);
      const std::unique_ptr<void, herr_t (*)(void*)> owner(text, H5free_memory);
      visit(text == nullptr ? "" : text);
    }
  }
}

class GroupTable : public StoredTable {
 public:
  GroupTable(Handle group, std::string location) : group_(std::move(group)), location_(std::move(location)) {}

  [[nodiscard]] bool is_columnar() const override { return true; }
  [[nodiscard]] std::vector<std::string> columns() const override { return members(group_); }

  [[nodiscard]] StoredColumn inspect(const std::string& column) const override {
    const std::string place = location_ + ", column " + column;
    const Handle dataset(H5Dopen2(group_, column.c_str(), H5P_DEFAULT));
    if (!dataset.valid()) refuse_at(place, why_unreachable(group_, column));
    const Handle space(H5Dget_space(dataset));
    const int rank = H5Sget_simple_extent_ndims(space);
    if (rank != 1 && rank != 2) refuse_at(place, fmt::format("it has {} dimensions, and a column has 1 or 2", rank));
    const auto [rows, width] = extent_of(space, place);
    return column_of(place, column, Handle(H5Dget_type(dataset)), rows, width);
  }

  void visit_values(const std::string& column, std::size_t most, const BytesVisitor& visit) const override {
    const Handle dataset(H5Dopen2(group_, column.c_str(), H5P_DEFAULT));
    const Handle type(H5Dget_type(dataset));
    if (type.valid()) visit_stored_values(dataset, type, type, most, visit);
  }

  void select(const StoredColumn& column) override {
    const Field& field = column.field;
    selected_.emplace_back(RowStream(group_, field.name, field.width, location_ + ", column " + field.name),
                           value_type_of(column));
  }

  void read(std::size_t first, std::size_t count, std::span<std::byte* const> destinations) override {
    for (std::size_t index = 0; index < selected_.size(); ++index) {
      auto& [stream, type] = selected_[index];
      if (destinations[index] != nullptr) stream.read(first, count, type, destinations[index]);
    }
  }

 private:
  Handle group_;
  std::string location_;
  std::vector<std::pair<RowStream, hid_t>> selected_;
};

class CompoundTable : public StoredTable {
 public:
  CompoundTable(hid_t file, const std::string& name, const std::string& location)
      : location_(location), stream_(file, name, 1, location), stored_(H5Dget_type(stream_.dataset())) {
    const Handle space(H5Dget_space(stream_.dataset()));
    if (H5Tget_class(stored_) != H5T_COMPOUND || H5Sget_simple_extent_ndims(space) != 1) {
      refuse_at(location, "a table is a group with a dataset for each column, or a 1-D dataset with named fields");
    }
    rows_ = extent_of(space, location)[0];
  }

  [[nodiscard]] bool is_columnar() const override { return false; }

  [[nodiscard]] std::vector<std::string> columns() const override {
    std::vector<std::string> names;
    for (int member = 0; member < H5Tget_nmembers(stored_); ++member) {
      const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(stored_, member), H5free_memory);
      if (name) names.emplace_back(name.get());
    }
    return names;
  }

  [[nodiscard]] StoredColumn inspect(const std::string& column) const override {
    const std::string place = location_ + ", column " + column;
    const Handle type = member_type(column);
    const std::size_t offset = H5Tget_member_offset(stored_, H5Tget_member_index(stored_, column.c_str()));
    if (offset + H5Tget_size(type) > H5Tget_size(stored_)) refuse_at(place, "it is corrupt: it lies outside its row");
    if (H5Tget_class(type) != H5T_ARRAY) return column_of(place, column, type, rows_, 1);
    if (H5Tget_array_ndims(type) != 1)
      refuse_at(place, "it is a matrix, and a column holds a number or a list of them");
    hsize_t width = 0;
    H5Tget_array_dims2(type, &width);
    return column_of(place, column, Handle(H5Tget_super(type)), rows_, width);
  }

  void visit_values(const std::string& column, std::size_t most, const BytesVisitor& visit) const override {
    const Handle type = member_type(column);
    const Handle record(H5Tcreate(H5T_COMPOUND, H5Tget_size(type)));
    if (H5Tinsert(record, column.c_str(), 0, type) < 0) return;
    visit_stored_values(stream_.dataset(), type, record, most, visit);
  }

  void select(const StoredColumn& column) override {
    const auto width = static_cast<hsize_t>(column.field.width);
    const bool is_array = H5Tget_class(member_type(column.field.name)) == H5T_ARRAY;
    const Handle type(is_array ? H5Tarray_create2(value_type_of(column), 1, &width) : H5Tcopy(value_type_of(column)));
    H5Tset_size(record_, record_bytes_ + column.row_bytes());
    if (H5Tinsert(record_, column.field.name.c_str(), record_bytes_, type) < 0) refuse_at(location_, last_error());
    record_bytes_ += column.row_bytes();
    column_bytes_.push_back(column.row_bytes());
  }

  void read(std::size_t first, std::size_t count, std::span<std::byte* const> destinations) override {
    if (column_bytes_.empty()) return;
    records_.resize(count * record_bytes_);
    stream_.read(first, count, record_, records_.data());
    const std::byte* value = records_.data();
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t index = 0; index < column_bytes_.size(); value += column_bytes_[index++]) {
        std::memcpy(destinations[index] + row * column_bytes_[index], value, column_bytes_[index]);
      }
    }
  }

 private:
  [[nodiscard]] Handle member_type(const std::string& column) const {
    return Handle(H5Tget_member_type(stored_, H5Tget_member_index(stored_, column.c_str())));
  }

  std::string location_;
  RowStream stream_;
  Handle stored_;
  hsize_t rows_ = 0;
  Handle record_{H5Tcreate(H5T_COMPOUND, 1)};  ///< the selected columns, packed
  std::size_t record_bytes_ = 0;
  std::vector<std::size_t> column_bytes_;
  std::vector<std::byte> records_;
};

}  // namespace

std::vector<std::string> members(hid_t group) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  for (const H5_index_t order : {H5_INDEX_CRT_ORDER, H5_INDEX_NAME}) {
    names.clear();
    if (H5Literate(group, order, H5_ITER_INC, nullptr, collect, &names) >= 0) return names;
  }
  // Half a list would pass for a table without its optional columns.
  const std::string reason = last_error();
  std::array<char, 4096> file{};
  H5Fget_name(group, file.data(), file.size());
  refuse_at(file.data(), "it is corrupt: " + reason);
}

bool is_pandas_frame(hid_t file, const std::string& name) {
  // A key such as "run7/tracks" puts the frame in groups of its own.
  constexpr int deepest = 8;
  std::string path = name;
  for (int depth = 0; depth < deepest; ++depth) {
    if (H5Aexists_by_name(file, path.c_str(), "pandas_type", H5P_DEFAULT) > 0) return true;
    const Handle group(H5Gopen2(file, path.c_str(), H5P_DEFAULT));
    const std::vector<std::string> inner = group.valid() ? members(group) : std::vector<std::string>();
    if (inner.empty()) break;
    path += "/" + inner[0];
  }
  return false;
}

void refuse_pandas_frame(const std::string& location) {
  refuse_at(location,
            "pandas's to_hdf wrote this, in a layout of its own. Save the frame with to_csv(index=False), with "
            "kreco.write, or in h5py as file[\"TABLE\"] = frame.to_records(index=False)");
}

std::unique_ptr<StoredTable> open_stored_table(hid_t file, const std::string& name, const std::string& location) {
  Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
  if (!object.valid()) refuse_at(location, why_unreachable(file, name));
  if (is_pandas_frame(file, name)) refuse_pandas_frame(location);
  if (H5Iget_type(object) == H5I_GROUP) return std::make_unique<GroupTable>(std::move(object), location);
  object = Handle();
  return std::make_unique<CompoundTable>(file, name, location);
}

}  // namespace kreco::io::hdf5
