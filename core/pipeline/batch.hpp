#pragma once

// A batch as a stage sees it: one list of events, and tables in the execution space's memory.

#include <initializer_list>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "kreco/core/errors.hpp"
#include "kreco/core/execution.hpp"
#include "kreco/core/io/events/event_reader.hpp"
#include "kreco/core/io/records.hpp"

namespace kreco {

/// Converts to a View of the column's type and width. An absent one converts to an empty View.
class Column {
 public:
  Column() = default;
  Column(const io::Field& field, std::byte* values, std::size_t rows) : field_(&field), values_(values), rows_(rows) {}

  template <class T>
  [[nodiscard]] bool holds() const {
    return field_ != nullptr && field_->type == io::type_of<T>();
  }

  template <class DataType>
  operator View<DataType>() const {
    using Result = View<DataType>;
    if (field_ == nullptr) return {};
    auto* const values = reinterpret_cast<typename Result::value_type*>(values_);
    const Result view = [&] {
      if constexpr (Result::rank_dynamic() == 2) {
        return Result(values, rows_, field_->width);
      } else {
        return Result(values, rows_);
      }
    }();
    if (!holds<typename Result::non_const_value_type>() || view.size() != rows_ * field_->width) {
      throw std::logic_error("column " + field_->name + " has another type or width");
    }
    return view;
  }

 private:
  const io::Field* field_ = nullptr;
  std::byte* values_ = nullptr;
  std::size_t rows_ = 0;
};

/// One table of a batch. On a host it is the memory that was read, or that will be written. The columns `run` and
/// `event` are the driver's, and follow from the offsets.
class Columns {
 public:
  /// `host` has the rows that are read, or takes those that are written.
  Columns(io::EventBatch& host, bool is_read);

  [[nodiscard]] const io::Schema& schema() const { return host_->table.schema(); }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// For the batch's events, some of which may have no rows here.
  [[nodiscard]] const Offsets& offsets() const { return offsets_; }
  Column operator[](std::string_view name) const;
  /// An optional column may be absent from what an earlier stage made.
  [[nodiscard]] Column if_given(std::string_view name) const;
  /// A library's struct of Views, whose members are the offsets and then these columns, where they are given.
  template <class Views>
  [[nodiscard]] Views as(auto... names) const {
    return {offsets_, if_given(names)...};
  }
  /// The table in host memory if it was read, and so needs checking. Null if a stage made it.
  [[nodiscard]] const io::EventBatch* as_read() const { return is_read_ ? host_ : nullptr; }

  // The stage that makes a table calls resize() or place(), and then one of the other two.

  /// The columns hold arbitrary values.
  void resize(const Exec& exec, std::size_t rows);
  /// Resizes the table, and gives a struct as as() does. Its offsets are left for the library to find.
  template <class Views>
  Views place(const Exec& exec, std::size_t rows, auto... names) {
    resize(exec, rows);
    return {{}, if_given(names)...};
  }
  /// They must stay valid until the stage's next run.
  void set_offsets(const Offsets& offsets) { offsets_ = offsets; }
  /// The table has a row for each of the source's, and takes these columns from it without a copy.
  void follow(const Columns& source, std::initializer_list<std::string_view> columns = {});

  // For the driver. The copies are only enqueued, and a host makes none.

  void copy_in(const Exec& exec);
  void copy_out(const Exec& exec, std::size_t events);
  /// Completes the table in host memory, once the copies are done.
  void fill_events(const std::vector<io::EventId>& events);

 private:
  void point_at_storage(const Exec& exec);

  io::EventBatch* host_;
  bool is_read_;
  std::size_t rows_ = 0;
  Offsets offsets_;
  std::vector<std::byte*> values_;  ///< by field; null for `run` and `event`
  std::vector<Buffer<std::byte>> device_values_;
  Buffer<int> device_offsets_;
  const Columns* followed_ = nullptr;
  std::vector<std::string_view> taken_;  ///< from the followed table
};

class Batch {
 public:
  Batch(Exec exec, int worker, const std::vector<io::EventId>& events, std::vector<Columns*> needed,
        std::vector<Columns*> made)
      : exec(std::move(exec)), worker(worker), events(events), needed_(std::move(needed)), made_(std::move(made)) {}

  // The tables of the stage's plan, by name.
  [[nodiscard]] const Columns& input(std::string_view name) const { return named(needed_, name); }
  [[nodiscard]] Columns& output(std::string_view name) const { return named(made_, name); }

  /// An error in a row, whose message begins with the row's event. It waits for the device.
  [[nodiscard]] RowError error_at(const Columns& table, std::size_t row, const std::string& column,
                                  const std::string& complaint) const;
  /// For a message: it waits for the device.
  [[nodiscard]] const io::EventId& event_of(const Columns& table, std::size_t row) const;

  Exec exec;
  int worker;  ///< from 0. No other batch has this one at the same time
  const std::vector<io::EventId>& events;

 private:
  static Columns& named(const std::vector<Columns*>& tables, std::string_view name);

  std::vector<Columns*> needed_;
  std::vector<Columns*> made_;
};

}  // namespace kreco
