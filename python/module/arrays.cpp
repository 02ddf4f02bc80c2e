// NumPy's own interface serves host arrays, since a call on one event has only a few microseconds for all its columns.

#include "arrays.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <numpy/arrayobject.h>
#include <strings.h>

#include "kreco/apps/embedded/runtime.hpp"
#include "kreco/core/errors.hpp"

#include "calls.hpp"

namespace kreco::python {
namespace {

namespace nb = nanobind;
using embedded::ArrayColumn;

nb::handle table_type;

struct TypeNames {
  int numpy;
  char kind;
  int bytes;
};

/// In the order of io::Type.
constexpr std::array<TypeNames, 8> type_names{{{NPY_UINT8, 'u', 1},
                                               {NPY_UINT16, 'u', 2},
                                               {NPY_INT32, 'i', 4},
                                               {NPY_UINT32, 'u', 4},
                                               {NPY_INT64, 'i', 8},
                                               {NPY_UINT64, 'u', 8},
                                               {NPY_FLOAT32, 'f', 4},
                                               {NPY_FLOAT64, 'f', 8}}};

std::optional<io::Type> type_of(char kind, std::ptrdiff_t bytes) {
  const auto* const found =
      std::ranges::find_if(type_names, [&](const TypeNames& any) { return any.kind == kind && any.bytes == bytes; });
  return found == type_names.end() ? std::nullopt : std::optional(static_cast<io::Type>(found - type_names.begin()));
}

bool is_width(std::size_t entries) { return entries > 0 && entries <= 1 << 20; }

struct ColumnAndRows {
  ArrayColumn column;
  std::size_t rows;
};

std::optional<ColumnAndRows> from_numpy(std::string name, PyArrayObject* array) {
  const auto type = type_of(PyArray_DESCR(array)->kind, PyArray_ITEMSIZE(array));
  const int rank = PyArray_NDIM(array);
  const npy_intp width = rank == 2 ? PyArray_DIM(array, 1) : rank;
  const bool is_aligned_and_native = PyArray_ISBEHAVED_RO(array);
  if (!type || rank > 2 || !is_width(width) || !is_aligned_and_native) return std::nullopt;
  return {{{{std::move(name), *type, static_cast<int>(width)},
            static_cast<const std::byte*>(PyArray_DATA(array)),
            PyArray_STRIDE(array, 0),
            PyArray_STRIDE(array, rank - 1)},
           static_cast<std::size_t>(PyArray_DIM(array, 0))}};
}

/// Nothing for an array in host memory, which NumPy can wrap.
std::optional<ColumnAndRows> from_device(const std::string& place, std::string name, nb::handle given,
                                         std::vector<nb::object>& owners) {
  constexpr std::array host_memories{nb::device::cpu::value, nb::device::cuda_host::value,
                                     nb::device::rocm_host::value};
  if (!nb::hasattr(given, "__dlpack_device__") || nb::hasattr(given, "__array_interface__")) return std::nullopt;
  const nb::object where = given.attr("__dlpack_device__")();
  const embedded::Device device{static_cast<int>(nb::int_(where[0])), static_cast<int>(nb::int_(where[1]))};
  if (std::ranges::count(host_memories, device.type) > 0) return std::nullopt;
  if (!in_turn([&] { return embedded::await_device(device); })) {
    throw InputError(place + ": it is on a GPU that this build of kreco does not run on. Copy it to the host");
  }
  nb::ndarray<nb::ro, nb::c_contig> array;
  const bool is_array = nb::try_cast(given, array, false) && (array.ndim() == 1 || array.ndim() == 2);
  constexpr std::string_view kinds = "iuf";  // by DLPack's code
  const auto type = is_array && array.dtype().code < kinds.size()
                        ? type_of(kinds[array.dtype().code], array.dtype().bits / 8)
                        : std::nullopt;
  const std::size_t width = is_array && array.ndim() == 2 ? array.shape(1) : 1;
  if (!type || !is_width(width)) {
    throw InputError(place + ": on a GPU, a column must be contiguous, with 1 or 2 dimensions, and have floats or " +
                     "integers of 32 or 64 bits, or unsigned integers");
  }
  owners.push_back(
      nb::capsule(new auto(array), [](void* held) noexcept { delete static_cast<decltype(array)*>(held); }));
  const auto bytes = static_cast<std::ptrdiff_t>(array.itemsize());
  return {{{{std::move(name), *type, static_cast<int>(width)},
            static_cast<const std::byte*>(array.data()),
            bytes * static_cast<std::ptrdiff_t>(width),
            bytes,
            true},
           array.shape(0)}};
}

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

/// Each result has the same few names, which would be decoded and hashed every time.
nb::handle to_name(const std::string& name) {
  static auto* const names = new std::unordered_map<std::string, nb::object>;
  nb::object& known = (*names)[name];
  if (!known.is_valid()) known = checked(PyUnicode_DecodeUTF8(name.data(), std::ssize(name), "replace"));
  return known;
}

nb::object copy_to_numpy(const std::vector<std::uint64_t>& values) {
  auto size = static_cast<npy_intp>(values.size());
  nb::object array = checked(PyArray_SimpleNew(1, &size, NPY_UINT64));
  std::ranges::copy(values, static_cast<std::uint64_t*>(PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr()))));
  return array;
}

}  // namespace

void import_array_types() {
  table_type = nb::object(nb::module_::import_("kreco.columns").attr("Table")).release();
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool Arrays::add_tables(const nb::dict& tables) {
  arrays.reserve(tables.size());
  for (const auto [name, columns] : tables) {
    if (!nb::isinstance<nb::str>(name) || !nb::isinstance<nb::dict>(columns)) return false;
    embedded::ArrayTable& table = arrays.emplace_back(embedded::ArrayTable{nb::cast<std::string>(name)});
    table.columns.reserve(nb::len(columns));
    owners_.reserve(owners_.size() + nb::len(columns));
    for (const auto [column, array] : nb::borrow<nb::dict>(columns)) {
      if (!nb::isinstance<nb::str>(column) || !add_column(table, nb::cast<std::string>(column), array)) return false;
    }
    if (table.columns.empty()) return false;
  }
  return true;
}

bool Arrays::has_namesakes() const {
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return std::ranges::any_of(arrays, [&](const embedded::ArrayTable& table) {
    return std::ranges::any_of(table.columns, [&](const ArrayColumn& column) {
      const auto is_namesake = [&](const ArrayColumn& any) {
        return strcasecmp(any.field.name.c_str(), column.field.name.c_str()) == 0;
      };
      return std::ranges::any_of(column.field.name, is_capital) &&
             std::ranges::count_if(table.columns, is_namesake) > 1;
    });
  });
}

bool Arrays::add_column(embedded::ArrayTable& table, std::string name, nb::handle array) {
  // A subclass, such as a masked array, may mean more than its values.
  auto made = PyArray_CheckExact(array.ptr())
                  ? from_numpy(std::move(name), reinterpret_cast<PyArrayObject*>(array.ptr()))
                  : from_device(location(table.name) + ", column " + name, name, array, owners_);
  if (!made || (!table.columns.empty() && made->rows != table.rows)) return false;
  table.rows = made->rows;
  table.columns.push_back(std::move(made->column));
  owners_.push_back(nb::borrow(array));
  return true;
}

void Arrays::add_text(const std::string& name, const std::string& column, nb::handle codes) {
  const auto table = std::ranges::find(arrays, name, &embedded::ArrayTable::name);
  if (table == arrays.end()) throw std::logic_error("there is no table " + name);
  if (codes.is_none() || !add_column(*table, column, codes)) table->columns.push_back({{column, io::Type::int64}});
  table->columns.back().is_text = true;
}

nb::dict to_columns(embedded::ResultTable& table) {
  const auto columns = nb::borrow<nb::dict>(table_type());
  for (std::size_t place = 0; const io::Field& field : table.schema().fields) {
    embedded::Block block = table.take(place++);
    nb::capsule owner(block.get(), embedded::release_block);
    std::array<npy_intp, 2> shape{static_cast<npy_intp>(table.rows()), field.width};
    const int type = type_names[static_cast<std::size_t>(field.type)].numpy;
    const nb::object array =
        checked(PyArray_SimpleNewFromData(field.width == 1 ? 1 : 2, shape.data(), type, block.release()));
    PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr());
    columns[to_name(field.name)] = array;
  }
  return columns;
}

nb::dict to_tables(std::vector<embedded::ResultTable>& tables) {
  nb::dict named;
  for (embedded::ResultTable& table : tables) named[to_name(table.schema().name)] = to_columns(table);
  return named;
}

nb::tuple to_arrays(const embedded::Stretches& stretches) {
  return nb::make_tuple(copy_to_numpy(stretches.events),
                        stretches.has_runs ? copy_to_numpy(stretches.runs) : nb::none(), copy_to_numpy(stretches.rows));
}

}  // namespace kreco::python
