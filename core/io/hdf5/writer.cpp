#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "kreco/core/errors.hpp"
#include "kreco/core/io/formats.hpp"
#include "kreco/core/io/hdf5/handle.hpp"
#include "kreco/core/io/output/staging.hpp"
#include "kreco/core/io/output/writers.hpp"
#include "kreco/core/io/text.hpp"

namespace kreco::io {
namespace {

using hdf5::Handle;

class Hdf5DatasetWriter : public DatasetWriter {
 public:
  explicit Hdf5DatasetWriter(const Path& path) : path_(path), staging_(path, Staging::Kind::file) {
    hdf5::start();
    const Handle properties(H5Pcreate(H5P_FILE_CREATE));
    H5Pset_obj_track_times(properties, false);
    file_ = Handle(checked(H5Fcreate(staging_.path().c_str(), H5F_ACC_EXCL, properties, hdf5::file_access())));
  }

  void append(const Table& table) override {
    hdf5::start();
    StoredTable& stored = tables_.try_emplace(table.schema().name, table.schema()).first->second;
    if (table.rows() == 0) return;
    if (stored.columns.empty()) create_columns(stored, table.rows());
    for (std::size_t index = 0; index < stored.columns.size(); ++index) {
      const Field& field = stored.schema.fields[index];
      const hid_t column = stored.columns[index];
      const std::array<hsize_t, 2> extent{stored.rows + table.rows(), static_cast<hsize_t>(field.width)};
      checked(H5Dset_extent(column, extent.data()));
      const hdf5::Slab slab = hdf5::select_rows(column, stored.rows, table.rows(), field.width);
      checked(H5Dwrite(column, hdf5::native_type(field.type), slab.in_memory, slab.in_file, H5P_DEFAULT,
                       table.bytes(index)));
    }
    stored.rows += table.rows();
  }

  void commit(const Metadata& metadata) override {
    for (auto& [name, stored] : tables_) {
      if (stored.columns.empty()) create_columns(stored, 0);
    }
    write_attribute("format_version", H5T_NATIVE_INT, &format_version);
    write_text("program_version", metadata.program_version.c_str());
    write_text("backend", metadata.backend.c_str());
    write_text("configuration", metadata.configuration.c_str());
    checked(H5Fflush(file_, H5F_SCOPE_LOCAL));
    tables_.clear();
    checked(H5Fclose(file_.release()));
    staging_.publish();
  }

 private:
  struct StoredTable {
    explicit StoredTable(Schema given) : schema(std::move(given)) {}

    Schema schema;
    std::vector<Handle> columns;
    std::size_t rows = 0;
  };

  template <class Status>
  Status checked(Status status) const {  // NOLINT(modernize-use-nodiscard): most statuses carry nothing more
    if (status < 0) throw std::runtime_error(path_.string() + ": cannot write: " + hdf5::last_error());
    return status;
  }

  /// Waits for the first rows, since their number tells a small table from one that deserves large chunks.
  void create_columns(StoredTable& stored, std::size_t first_rows) const {
    const Handle group_properties(H5Pcreate(H5P_GROUP_CREATE));
    H5Pset_link_creation_order(group_properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_obj_track_times(group_properties, false);
    const Handle group(
        checked(H5Gcreate2(file_, stored.schema.name.c_str(), H5P_DEFAULT, group_properties, H5P_DEFAULT)));

    for (const Field& field : stored.schema.fields) {
      if (field.name.find('/') != std::string::npos || field.name == ".") {
        throw InputError(path_.string() + ": HDF5 cannot name a column " + quote(field.name));
      }
      const int rank = field.width == 1 ? 1 : 2;
      const auto width = static_cast<hsize_t>(field.width);
      const std::array<hsize_t, 2> extent{0, width};
      const std::array<hsize_t, 2> limit{H5S_UNLIMITED, width};
      const hsize_t most_rows = std::max<hsize_t>(1, (hsize_t{512} << 10) / field.row_bytes());
      const std::array<hsize_t, 2> chunk{std::min<hsize_t>(std::max<hsize_t>(4 * first_rows, 256), most_rows), width};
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
  Staging staging_;
  Handle file_;
  std::map<std::string, StoredTable> tables_;
};

}  // namespace

std::unique_ptr<DatasetWriter> create_hdf5(const Path& file, const Maker& /*maker*/) {
  return std::make_unique<Hdf5DatasetWriter>(file);
}

}  // namespace kreco::io
