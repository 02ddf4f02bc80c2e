#include "kreco/core/pipeline/batch.hpp"

#include <algorithm>

namespace kreco {

Columns::Columns(io::EventBatch& host, bool is_read)
    : host_(&host),
      is_read_(is_read),
      values_(schema().fields.size()),
      device_offsets_("kreco::" + schema().name + "::offsets") {
  for (const io::Field& field : schema().fields) {
    device_values_.emplace_back("kreco::" + schema().name + "::" + field.name);
  }
}

Column Columns::operator[](std::string_view name) const {
  const std::size_t field = host_->table.find(name);
  return {schema().fields[field], values_[field], rows_};
}

Column Columns::if_given(std::string_view name) const {
  return schema().find(name) != nullptr ? (*this)[name] : Column();
}

void Columns::point_at_storage(const Exec& exec) {
  for (std::size_t field = 0; field < values_.size(); ++field) {
    const io::Field& column = schema().fields[field];
    if (io::numbers_events(column)) continue;
    const bool is_in_place = !takes_device_routes || host_->table.loan(field).is_on_device;
    values_[field] =
        is_in_place ? host_->table.bytes(field) : device_values_[field].take(exec, rows_ * column.row_bytes()).data();
  }
}

void Columns::resize(const Exec& exec, std::size_t rows) {
  rows_ = rows;
  offsets_ = {};
  followed_ = nullptr;
  taken_.clear();
  host_->table.resize(0);
  if (!takes_device_routes) host_->table.resize(rows);
  point_at_storage(exec);
}

void Columns::follow(const Columns& source, std::initializer_list<std::string_view> columns) {
  if (rows_ != source.rows_) throw std::logic_error(schema().name + " has other rows than " + source.schema().name);
  offsets_ = source.offsets_;
  followed_ = &source;
  for (const std::string_view name : columns) {
    const std::size_t field = host_->table.find(name);
    values_[field] = source.values_[source.host_->table.find(name)];
    taken_.emplace_back(schema().fields[field].name);
  }
}

void Columns::copy_in(const Exec& exec) {
  const std::vector<int>& offsets = host_->offsets;
  rows_ = host_->table.rows();
  point_at_storage(exec);
  if (!takes_device_routes) {
    offsets_ = Offsets(offsets.data(), offsets.size());
    return;
  }
  const View<int*> copy = device_offsets_.take(exec, offsets.size());
  Kokkos::deep_copy(exec, copy, HostView<const int>(offsets.data(), offsets.size()));
  offsets_ = copy;
  for (std::size_t field = 0; field < values_.size(); ++field) {
    if (io::numbers_events(schema().fields[field]) || host_->table.loan(field).is_on_device) continue;
    const std::size_t bytes = rows_ * schema().fields[field].row_bytes();
    Kokkos::deep_copy(exec, View<std::byte*>(values_[field], bytes),
                      HostView<const std::byte>(host_->table.bytes(field), bytes));
  }
}

void Columns::copy_out(const Exec& exec, std::size_t events) {
  io::Table& table = host_->table;
  table.resize(rows_);
  const bool source_is_on_host = followed_ != nullptr && (followed_->is_read_ || !takes_device_routes);
  for (std::size_t field = 0; field < values_.size(); ++field) {
    const io::Field& column = schema().fields[field];
    if (source_is_on_host && std::ranges::count(taken_, column.name) > 0) {
      table.borrow(column.name, followed_->host_->table);
    } else if (takes_device_routes && !io::numbers_events(column)) {
      const std::size_t bytes = rows_ * column.row_bytes();
      Kokkos::deep_copy(exec, HostView<std::byte>(table.bytes(field), bytes),
                        View<const std::byte*>(values_[field], bytes));
    }
  }
  if (schema().find("event") == nullptr) return;
  if (offsets_.size() != events + 1) throw std::logic_error(schema().name + " has no offsets for the batch's events");
  if (!takes_device_routes || source_is_on_host) return;
  host_->offsets.resize(offsets_.size());
  Kokkos::deep_copy(exec, HostView<int>(host_->offsets.data(), offsets_.size()), offsets_);
}

void Columns::fill_events(const std::vector<io::EventId>& events) {
  io::Table& table = host_->table;
  const int* const offsets = takes_device_routes ? host_->offsets.data() : offsets_.data();
  for (const io::Field& field : schema().fields) {
    if (!io::numbers_events(field)) continue;
    if (followed_ != nullptr && followed_->is_read_) {
      table.borrow(field.name, followed_->host_->table);
      continue;
    }
    const bool is_run = field.name == "run";
    std::uint64_t* const numbers = table.column<std::uint64_t>(field.name).data();
    for (std::size_t event = 0; event < events.size(); ++event) {
      const io::EventId& id = events[event];
      std::fill(numbers + offsets[event], numbers + offsets[event + 1], is_run ? id.run.value_or(0) : id.event);
    }
  }
}

RowError Batch::error_at(const Columns& table, std::size_t row, const std::string& column,
                         const std::string& complaint) const {
  return {table.schema().name, row, column, "in " + event_of(table, row).text() + ", " + complaint};
}

const io::EventId& Batch::event_of(const Columns& table, std::size_t row) const {
  std::vector<int> offsets(table.offsets().size());
  Kokkos::deep_copy(exec, HostView<int>(offsets.data(), offsets.size()), table.offsets());
  exec.fence("kreco::pipeline::offsets");
  return events.at(std::ranges::upper_bound(offsets, static_cast<int>(row)) - offsets.begin() - 1);
}

Columns& Batch::named(const std::vector<Columns*>& tables, std::string_view name) {
  const auto found = std::ranges::find_if(tables, [&](const Columns* table) { return table->schema().name == name; });
  if (found == tables.end()) throw std::logic_error("the stage's plan has no table " + std::string(name));
  return **found;
}

}  // namespace kreco
