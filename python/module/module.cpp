// The module kreco._core. Its stub, src/kreco/_core.pyi, says what each name does.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "kreco/apps/embedded/runtime.hpp"
#include "kreco/apps/embedded/tools.hpp"
#include "kreco/core/io/output/output_lock.hpp"
#include "kreco/core/io/output/overwrite.hpp"
#include "kreco/core/io/output/staging.hpp"

#include "arrays.hpp"
#include "calls.hpp"

namespace kreco::python {
namespace {

namespace nb = nanobind;
using embedded::App;
using io::Path;
using OwnTurn = nb::call_guard<Turn>;

/// It is destroyed in a turn, whichever thread drops it, since it may hold open files or memory of Kokkos.
template <class Object>
class Held {
 public:
  template <class... Arguments>
  explicit Held(const Arguments&... arguments)
      : object_(in_turn([&] { return std::make_unique<Object>(arguments...); })) {}
  ~Held() { close(); }  // NOLINT(bugprone-exception-escape): only a turn that can be interrupted throws
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;

  void close() {
    if (!object_) return;
    const Turn turn(Turn::uninterrupted);
    object_.reset();
  }

  Object* operator->() const {
    if (!object_) throw std::logic_error("it has been closed");
    return object_.get();
  }
  Object& operator*() const { return *operator->(); }

 private:
  std::unique_ptr<Object> object_;
};

/// Arrays, a path or None. The caller keeps arrays alive.
embedded::Source to_source(nb::handle given) {
  if (!nb::isinstance<Arrays>(given)) return given.is_none() ? Path() : nb::cast<Path>(given);
  return std::shared_ptr<embedded::ArrayDataset>(std::shared_ptr<void>(), nb::inst_ptr<Arrays>(given));
}

Path or_empty(const std::optional<Path>& path) { return path.value_or(Path()); }

nb::object to_text(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

nb::dict to_dict(const io::Metadata& metadata) {
  nb::dict dict;
  dict["format_version"] = io::format_version;
  dict["program_version"] = to_text(metadata.program_version);
  dict["backend"] = to_text(metadata.backend);
  dict["configuration"] = to_text(metadata.configuration);
  return dict;
}

nb::list to_list(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_text(text));
  return list;
}

nb::tuple to_tuple(embedded::Result result) {
  return nb::make_tuple(to_tables(result.tables), to_dict(result.metadata), to_list(result.warnings));
}

void bind_arrays(nb::module_& module) {
  nb::class_<Arrays>(module, "Arrays")
      .def(nb::init<>())
      .def_static("of",
                  [](const nb::dict& tables) {
                    Arrays arrays;
                    const bool is_plain = !tables.empty() && arrays.add_tables(tables) && !arrays.has_namesakes();
                    return is_plain ? nb::cast(std::move(arrays)) : nb::none();
                  })
      .def("add_tables", &Arrays::add_tables)
      .def("add_unreadable",
           [](Arrays& arrays, const std::string& table, const std::string& fault) {
             arrays.arrays.emplace_back(embedded::ArrayTable{table}).fault = fault;
           })
      .def("add_text", &Arrays::add_text, nb::arg(), nb::arg(), nb::arg().none())
      .def("set_configuration",
           [](Arrays& arrays, const std::string& text) { arrays.given_metadata = io::Metadata{"", "", text}; })
      .def("set_origin", [](Arrays& arrays, const Path& path, const std::vector<Path>& others, const nb::dict& places) {
        arrays.source = path;
        arrays.files_beside = others;
        for (embedded::ArrayTable& table : arrays.arrays) {
          table.location = nb::cast<std::string>(places[table.name.c_str()]);
        }
      });
}

void bind_apps(nb::module_& module) {
  nb::class_<embedded::RunRecord>(module, "RunRecord")
      .def("report", [](const embedded::RunRecord& record) { return apps::report_of(record.account); })
      .def("metadata", [](const embedded::RunRecord& record) { return to_dict(*record.metadata); })
      .def("input_events", [](const embedded::RunRecord& record) {
        nb::list lists;
        for (const embedded::Stretches& stretches : record.input_events) lists.append(to_arrays(stretches));
        return lists;
      });

  using embedded::Configuration;
  using OptionalPath = const std::optional<Path>&;
  const auto optional = nb::arg().none();
  nb::class_<Configuration>(module, "Configuration")
      .def(
          "__init__",
          [](Configuration* self, OptionalPath file) {
            Configuration config{or_empty(file), {}};
            if (file) config.keys.load(*file);
            new (self) Configuration(std::move(config));
          },
          optional)
      .def("entries",
           [](const Configuration& config) {
             nb::list entries;
             for (const auto& [key, value] : config.keys.entries()) {
               if (value.kind == io::YamlValue::Kind::nothing) continue;
               entries.append(nb::make_tuple(to_text(io::format_yaml({{key, value}})), to_text(value.origin)));
             }
             return entries;
           })
      .def_static("of_entries",
                  [](const std::vector<std::pair<std::string, std::string>>& entries) {
                    Configuration config;
                    for (const auto& [yaml, origin] : entries) config.keys.load_text(yaml, origin);
                    return config;
                  })
      .def("with_assignments", [](Configuration config, const std::vector<std::string>& assignments) {
        for (const std::string& assignment : assignments) config.keys.set(assignment);
        return config;
      });

  nb::class_<Held<App>>(module, "App")
      .def(nb::init<std::string, const Configuration&, std::optional<int>, Path, Path, Path>(), nb::arg(), nb::arg(),
           optional, nb::arg(), nb::arg(), nb::arg())
      .def_prop_ro("conditions_path", [](const Held<App>& app) { return app->conditions_path().string(); })
      .def(
          "set_conditions",
          [](const Held<App>& app, nb::handle arrays) {
            const auto conditions = std::get<1>(to_source(arrays));
            in_turn([&] { app->set_conditions(conditions); });
          },
          nb::keep_alive<1, 2>())
      .def(
          "run",
          [](const Held<App>& app, nb::handle input, OptionalPath output, bool force, bool lists_events,
             bool times_steps) {
            const embedded::Source source = to_source(input);
            const embedded::RunOptions options{{or_empty(output), force}, lists_events, times_steps};
            auto [result, record] = in_turn([&] { return app->run(source, options); });
            return nb::make_tuple(to_tables(result.tables), to_list(result.warnings), std::move(record));
          },
          nb::arg(), optional, nb::arg(), nb::arg(), nb::arg());

  module.def(
      "simulate",
      [](const std::string& app, const Configuration& config, OptionalPath output, bool force) {
        return to_tuple(in_turn([&] { return embedded::simulate(app, config, {or_empty(output), force}); }));
      },
      nb::arg(), nb::arg(), optional, nb::arg());

  module.def("derive", [](const std::string& app, const Configuration& config, nb::handle input, nb::handle conditions,
                          const Path& output, bool force) {
    const std::array sources{to_source(input), to_source(conditions)};
    return to_tuple(in_turn([&] { return embedded::derive(app, config, sources[0], sources[1], {output, force}); }));
  });

  module.def("validate", [](const std::string& app, nb::handle truth, nb::handle result, bool makes_matches,
                            const Path& output, bool force) {
    const std::array sources{to_source(truth), to_source(result)};
    const auto target = makes_matches ? std::optional(embedded::Target{output, force}) : std::nullopt;
    auto [figures, matches] = in_turn([&] { return embedded::validate(app, sources[0], sources[1], target); });
    nb::dict named;
    for (const auto& [name, value] : figures) named[name.c_str()] = value;
    return nb::make_tuple(named, to_tuple(std::move(matches)));
  });
}

void bind_reading(nb::module_& module) {
  struct Stored {
    explicit Stored(const Path& path) : dataset(io::open_dataset(path)) {}
    std::unique_ptr<io::DatasetReader> dataset;
  };
  using Dataset = Held<Stored>;
  nb::class_<Dataset>(module, "StoredDataset")
      .def(nb::init<Path>())
      .def("close", &Dataset::close)
      .def(
          "tables", [](const Dataset& self) { return self->dataset->tables(); }, OwnTurn())
      .def(
          "columns", [](const Dataset& self, const std::string& table) { return self->dataset->columns(table); },
          OwnTurn())
      .def(
          "other_files", [](const Dataset& self) { return self->dataset->other_files(); }, OwnTurn())
      .def("location",
           [](const Dataset& self, const std::string& table) {
             return to_text(in_turn([&] { return self->dataset->location(table); }));
           })
      .def("metadata",
           [](const Dataset& self) {
             const auto metadata = in_turn([&] { return self->dataset->metadata(); });
             return metadata ? to_dict(*metadata) : nb::dict();
           })
      .def("stretches", [](const Dataset& self, const std::string& table) {
        return to_arrays(in_turn([&] { return embedded::find_stretches(*self->dataset, table); }));
      });

  using Table = Held<embedded::StoredTable>;
  nb::class_<Table>(module, "StoredTable")
      .def(nb::init<Path, std::string>())
      .def("close", &Table::close)
      .def_prop_ro("left_out", [](const Table& self) { return self->left_out(); })
      .def("read", [](const Table& self, std::size_t first, std::size_t most) {
        embedded::ResultTable rows = in_turn([&] { return self->read(first, most); });
        return to_columns(rows);
      });
}

void bind_writing(nb::module_& module) {
  using Writer = Held<embedded::ResultWriter>;
  nb::class_<Writer>(module, "DatasetWriter")
      .def("__init__", [](Writer* self, const Path& path, const std::string& command,
                          bool force) { new (self) Writer(embedded::Target{path, force}, command); })
      .def("close", &Writer::close)
      .def(
          "append", [](const Writer& self, const Arrays& arrays) { embedded::append_all(arrays, *self); }, OwnTurn())
      .def(
          "commit",
          [](const Writer& self, const std::string& version, const std::string& backend, const std::string& config) {
            self->commit({version, backend, config});
            return self->result.warnings;
          },
          OwnTurn());

  struct LockedStaging {
    explicit LockedStaging(const Path& path) : lock(path), staging(path, io::Staging::Kind::file) {}
    io::OutputLock lock;
    io::Staging staging;
  };
  using Staged = Held<LockedStaging>;
  nb::class_<Staged>(module, "StagedFile")
      .def(nb::init<Path>())
      .def("close", &Staged::close)
      .def_prop_ro("path", [](const Staged& self) { return self->staging.path(); })
      .def("publish", [](const Staged& self) { self->staging.publish(); }, OwnTurn());

  module.def(
      "refuse_overwrite", [](const Path& output, const Path& input) { io::refuse_overwrite(output, input, "input"); },
      OwnTurn());
}

}  // namespace
}  // namespace kreco::python

NB_MODULE(_core, module) {
  using namespace kreco::python;
  // An App may well live until the process ends.
  nanobind::set_leak_warnings(false);
  import_array_types();
  join_process();
  module.def("start", [] { return kreco::embedded::started_machine().backend; }, OwnTurn());
  bind_arrays(module);
  bind_apps(module);
  bind_reading(module);
  bind_writing(module);
}
