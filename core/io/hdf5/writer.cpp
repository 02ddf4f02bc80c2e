#include <algorithm>
#include <array>
#include <bit>
#include <map>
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

/// Table::append would go on using memory that is only lent, such as a Python array's.
void append_copy(Table& target, const Table& source, std::size_t first, std::size_t count) {
  const std::size_t end = target.rows();
  target.resize(end + count);
  for (std::size_t field = 0; field < target.schema().fields.size(); ++field) {
    std::copy(source.bytes(field, first), source.bytes(field, first + count), target.bytes(field, end));
  }
}

class Hdf5DatasetWriter : public DatasetWriter {
 public:
  Hdf5DatasetWriter(const Path& path, Maker maker)
      : path_(path), maker_(std::move(maker)), lock_(path), staging_(path, Staging::Kind::file) {
    hdf5::start();
    claim_file();
    const Handle properties(H5Pcreate(H5P_FILE_CREATE));
    H5Pset_obj_track_times(properties, false);
    const Handle access = hdf5::file_access();
    // The system would zero the rest of a page that a write covers only in part.
    constexpr hsize_t page = 4096;
    H5Pset_alignment(access, 8 * page, page);
    file_ = Handle(checked(H5Fcreate(staging_.path().c_str(), H5F_ACC_EXCL, properties, access)));
    write_back_ = WriteBack(staging_.path());
  }

  void append(const Table& table) override {
    StoredTable& stored = tables_.try_emplace(table.schema().name, table.schema()).first->second;
    for (std::size_t first = 0; first < table.rows();) {
      const std::size_t count = std::min(table.rows() - first, stored.block_rows - stored.pending.rows());
      append_copy(stored.pending, table, first, count);
      first += count;
      if (stored.pending.rows() == stored.block_rows) write_pending(stored);
    }
  }

  void commit(const Metadata& metadata) override {
    hdf5::start();
    hdf5::Contents contents;
    for (auto& [name, stored] : tables_) {
      write_pending(stored);
      contents.add_table(name);
      for (std::size_t index = 0; index < stored.columns.size(); ++index) {
        contents.add_column(name + "/" + stored.pending.schema().fields[index].name, stored.columns[index],
                            stored.checksums[index]);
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
    claim_file();  // the user may have changed it while the job ran
    stop_if_interrupted();
    staging_.publish();
  }

 private:
  struct StoredTable {
    explicit StoredTable(const Schema& schema)
        : block_rows(std::bit_floor(2 * schema.rows_per_step())), pending(schema), checksums(schema.fields.size()) {}

    /// Rows go out in blocks of whole pages, since a small write costs the library and the system more than a copy.
    std::size_t block_rows;
    Table pending;
    std::vector<Checksum> checksums;
    std::vector<Handle> columns;
    std::size_t rows = 0;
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

  void write_pending(StoredTable& stored) {
    hdf5::start();
    Table& table = stored.pending;
    if (stored.columns.empty()) create_columns(stored);
    if (table.rows() == 0) return;
    for (std::size_t index = 0; index < stored.columns.size(); ++index) {
      const Field& field = table.schema().fields[index];
      const hid_t column = stored.columns[index];
      const std::array<hsize_t, 2> extent{stored.rows + table.rows(), static_cast<hsize_t>(field.width)};
      checked(H5Dset_extent(column, extent.data()));
      const hdf5::Slab slab = hdf5::select_rows(column, stored.rows, table.rows(), field.width);
      checked(H5Dwrite(column, hdf5::native_type(field.type), slab.in_memory, slab.in_file, H5P_DEFAULT,
                       table.bytes(index)));
      const std::size_t bytes = table.rows() * field.row_bytes();
      stored.checksums[index].add({reinterpret_cast<const char*>(table.bytes(index)), bytes});
      write_back_.grew_by(bytes);
    }
    stored.rows += table.rows();
    table.resize(0);
  }

  /// A table that does not fill a block is one chunk of just its size.
  void create_columns(StoredTable& stored) const {
    const Schema& schema = stored.pending.schema();
    const std::size_t rows = stored.pending.rows();
    const Handle group_properties(H5Pcreate(H5P_GROUP_CREATE));
    H5Pset_link_creation_order(group_properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_obj_track_times(group_properties, false);
    const Handle group(checked(H5Gcreate2(file_, schema.name.c_str(), H5P_DEFAULT, group_properties, H5P_DEFAULT)));

    for (const Field& field : schema.fields) {
      if (field.name.find('/') != std::string::npos || field.name == ".") {
        throw InputError(path_.string() + ": HDF5 cannot name a column " + quote(field.name));
      }
      const int rank = field.width == 1 ? 1 : 2;
      const auto width = static_cast<hsize_t>(field.width);
      const std::array<hsize_t, 2> extent{0, width};
      const std::array<hsize_t, 2> limit{H5S_UNLIMITED, width};
      const hsize_t large = std::max(stored.block_rows, std::bit_floor((std::size_t{512} << 10) / field.row_bytes()));
      const std::array<hsize_t, 2> chunk{rows < stored.block_rows ? std::max<hsize_t>(rows, 1) : large, width};
      const Handle space(H5Screate_simple(rank, extent.data(), limit.data()));
      const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
      H5Pset_chunk(properties, rank, chunk.data());
      H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
      H5Pset_obj_track_times(properties, false);
      // Without a cache, rows go straight to the file, and a failure shows at once.
      const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
      H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, 0, 1.0);
      stored.columns.emplace_back(checked(H5Dcreate2(group, field.name.c_str(), hdf5::native_type(field.type), space,
                                                     H5P_DEFAULT, properties, access)));
    }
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
  std::map<std::string, StoredTable> tables_;
};

}  // namespace

std::unique_ptr<DatasetWriter> create_hdf5(const Path& file, const Maker& maker) {
  return std::make_unique<Hdf5DatasetWriter>(file, maker);
}

}  // namespace kreco::io
