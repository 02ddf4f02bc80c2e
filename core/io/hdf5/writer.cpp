#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <stdexcept>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/hdf5/handle.hpp"
#include "kreco/core/io/hdf5/provenance.hpp"
#include "kreco/core/io/output/file_system.hpp"
#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/output/output_lock.hpp"
#include "kreco/core/io/output/staging.hpp"
#include "kreco/core/io/output/writers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

using hdf5::Handle;

/// Linux caches a write in pages as large as its length and its place in the file allow, at a cost for each page. So
/// chunks begin at multiples of this, and are written whole.
constexpr std::size_t large_page = std::size_t{256} << 10;

/// A whole number of large pages, where the row's size and a limit on the table's waiting rows allow it.
std::size_t chunk_rows(const Field& field, std::size_t columns) {
  const std::size_t most_bytes = std::min(4 * large_page, 128 * large_page / columns);
  return std::max<std::size_t>(std::min(std::lcm(field.row_bytes(), large_page), most_bytes) / field.row_bytes(), 1);
}

/// For a file's root, a group or a dataset.
Handle creation_properties(hid_t kind) {
  Handle properties(H5Pcreate(kind));
  H5Pset_obj_track_times(properties, false);
  // This brings the kind of header that has a checksum, so that damage to a size or a type is an error and no crash.
  H5Pset_attr_creation_order(properties, H5P_CRT_ORDER_TRACKED);
  return properties;
}

class Hdf5DatasetWriter : public DatasetWriter {
 public:
  Hdf5DatasetWriter(const Path& path, Maker maker)
      : path_(path), maker_(std::move(maker)), lock_(path), staging_(path, Staging::Kind::file) {
    hdf5::start();
    claim_file();
    const Handle properties = creation_properties(H5P_FILE_CREATE);
    const Handle access = hdf5::file_access();
    H5Pset_alignment(access, large_page, large_page);
    file_ = Handle(checked(H5Fcreate(staging_.path().c_str(), H5F_ACC_EXCL, properties, access)));
    write_back_ = WriteBack(staging_.path());
    reservation_ = Reservation(staging_.path());
  }

  void append(const Table& table) override {
    StoredTable& stored = tables_.try_emplace(table.schema().name, table.schema()).first->second;
    for (std::size_t index = 0; index < stored.columns.size(); ++index) {
      StoredColumn& column = stored.columns[index];
      std::span bytes(table.bytes(index), table.bytes(index, table.rows()));
      while (!bytes.empty()) {
        const auto piece = bytes.first(std::min(bytes.size(), column.chunk_bytes - column.pending.size()));
        bytes = bytes.subspan(piece.size());
        if (piece.size() == column.chunk_bytes) {
          write_chunk(stored, column, piece);
          continue;
        }
        column.pending.reserve(column.chunk_bytes);
        column.pending.insert(column.pending.end(), piece.begin(), piece.end());
        if (column.pending.size() < column.chunk_bytes) continue;
        write_chunk(stored, column, column.pending);
        column.pending.clear();
      }
    }
  }

  void commit(const Metadata& metadata) override {
    hdf5::start();
    hdf5::Contents contents;
    for (auto& [name, stored] : tables_) {
      if (!stored.is_created) create_columns(stored, true);
      contents.add_table(name);
      for (StoredColumn& column : stored.columns) {
        if (!column.pending.empty()) write_chunk(stored, column, column.pending);
        contents.add_column(name + "/" + column.field.name, column.dataset, column.checksum);
      }
    }
    write_attribute("format_version", H5T_NATIVE_INT, &format_version);
    for (const auto& [name, text] : {std::pair("program_version", metadata.program_version),
                                     {"backend", metadata.backend},
                                     {"configuration", metadata.configuration},
                                     {hdf5::maker_attribute, maker_.command}}) {
      write_text(name, text.c_str());
      contents.add_attribute(name, text.c_str());
    }
    write_text(hdf5::checksum_attribute, contents.checksum().c_str());
    checked(H5Fflush(file_, H5F_SCOPE_LOCAL));
    tables_.clear();
    checked(H5Fclose(file_.release()));
    reservation_.release();
    claim_file();  // the user may have changed it while the job ran
    stop_if_interrupted();
    staging_.publish();
  }

 private:
  struct StoredColumn {
    Field field;
    std::size_t chunk_bytes;
    std::vector<std::byte> pending{};  ///< less than a chunk
    Checksum checksum{};
    Handle dataset{-1};
    std::size_t rows = 0;  ///< in the file
  };

  struct StoredTable {
    explicit StoredTable(const Schema& schema) : name(schema.name) {
      for (const Field& field : schema.fields) {
        columns.push_back({field, chunk_rows(field, schema.fields.size()) * field.row_bytes()});
      }
    }

    std::string name;
    std::vector<StoredColumn> columns;
    bool is_created = false;
  };

  /// Reads the old file only if it has changed since the last call.
  void claim_file() {
    const std::string stamp = change_stamp(path_);
    if (maker_.force || stamp == checked_stamp_) return;
    hdf5::require_replaceable(path_, maker_.command);
    checked_stamp_ = stamp;
  }

  template <class Status>
  Status checked(Status status) const {  // NOLINT(modernize-use-nodiscard): most statuses carry nothing more
    if (status < 0) throw std::runtime_error(path_.string() + ": cannot write: " + hdf5::last_error());
    return status;
  }

  /// The last chunk may be short.
  void write_chunk(StoredTable& stored, StoredColumn& column, std::span<const std::byte> bytes) {
    hdf5::start();
    if (!stored.is_created) create_columns(stored, false);
    const Field& field = column.field;
    const std::size_t rows = bytes.size() / field.row_bytes();
    const std::array<hsize_t, 2> extent{column.rows + rows, static_cast<hsize_t>(field.width)};
    checked(H5Dset_extent(column.dataset, extent.data()));
    if (bytes.size() == column.chunk_bytes) {
      const std::array<hsize_t, 2> start{column.rows, 0};
      checked(H5Dwrite_chunk(column.dataset, H5P_DEFAULT, 0, start.data(), bytes.size(), bytes.data()));
    } else {
      hdf5::Slab slab(column.dataset, field.width);
      slab.select(column.rows, rows);
      checked(H5Dwrite(column.dataset, hdf5::native_type(field.type), slab.in_memory, slab.in_file, H5P_DEFAULT,
                       bytes.data()));
    }
    column.checksum.add({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    column.rows += rows;
    write_back_.grew_by(bytes.size());
    reservation_.grew_by(bytes.size());
  }

  /// If all of a table's rows are pending, each column is one chunk of just its size.
  void create_columns(StoredTable& stored, bool has_all_rows) const {
    const Handle group_properties = creation_properties(H5P_GROUP_CREATE);
    H5Pset_link_creation_order(group_properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    const Handle group(checked(H5Gcreate2(file_, stored.name.c_str(), H5P_DEFAULT, group_properties, H5P_DEFAULT)));

    for (StoredColumn& column : stored.columns) {
      const Field& field = column.field;
      if (field.name.find('/') != std::string::npos || field.name == ".") {
        throw InputError(path_.string() + ": HDF5 cannot name a column " + quote(field.name));
      }
      const int rank = field.width == 1 ? 1 : 2;
      const auto width = static_cast<hsize_t>(field.width);
      const std::array<hsize_t, 2> extent{0, width};
      const std::array<hsize_t, 2> limit{H5S_UNLIMITED, width};
      const std::size_t chunk_bytes = has_all_rows ? column.pending.size() : column.chunk_bytes;
      const std::array<hsize_t, 2> chunk{std::max<hsize_t>(chunk_bytes / field.row_bytes(), 1), width};
      const Handle space(H5Screate_simple(rank, extent.data(), limit.data()));
      const Handle properties = creation_properties(H5P_DATASET_CREATE);
      H5Pset_chunk(properties, rank, chunk.data());
      H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
      // Without a cache, rows go straight to the file, and a failure shows at once.
      const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
      H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, 0, 1.0);
      column.dataset = Handle(checked(H5Dcreate2(group, field.name.c_str(), hdf5::native_type(field.type), space,
                                                 H5P_DEFAULT, properties, access)));
    }
    stored.is_created = true;
  }

  void write_attribute(const char* name, hid_t type, const void* value) const {
    const Handle scalar(H5Screate(H5S_SCALAR));
    const Handle attribute(checked(H5Acreate2(file_, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT)));
    checked(H5Awrite(attribute, type, value));
  }

  void write_text(const char* name, const char* text) const {
    const Handle type(H5Tcopy(H5T_C_S1));
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    write_attribute(name, type, static_cast<const void*>(&text));
  }

  Path path_;
  Maker maker_;
  OutputLock lock_;
  Staging staging_;
  std::string checked_stamp_;
  Handle file_;
  WriteBack write_back_;
  Reservation reservation_;
  std::map<std::string, StoredTable> tables_;
};

}  // namespace

std::unique_ptr<DatasetWriter> create_hdf5(const Path& file, const Maker& maker) {
  return std::make_unique<Hdf5DatasetWriter>(file, maker);
}

}  // namespace kreco::io
