#include "kreco/core/io/ids/coded_dataset.hpp"

#include <algorithm>
#include <utility>

#include "kreco/core/io/output/interrupt.hpp"
#include "kreco/core/io/parts.hpp"

namespace kreco::io {
namespace {

class CodedReader : public TableReader {
 public:
  CodedReader(const DatasetReader& source, const Schema& schema, const IdCodes& codes)
      : stored_(codes.widths().widened(schema)),
        coded_(schema),
        reader_(source.open(stored_.schema())),
        location_(source.location(schema.name)),
        codes_(codes) {}

  std::size_t read(Table& table, std::size_t most) override {
    stored_.resize(0);
    const std::size_t count = reader_->read(stored_, most);
    refuse_unnoticed_ids();
    codes_.encode(stored_, coded_);
    table.append(coded_, 0, count);
    rows_ += count;
    return count;
  }

  /// The caller reads ids of a narrow kind into 64 bits, so the source lets a wide one pass.
  static bool hides_wide_ids(const Field& field, const IdWidths& widths) {
    return field.type == Type::int64 && id_kind(field.name) && !widths.wide_kind(field.name);
  }

 private:
  void refuse_unnoticed_ids() const {
    for (const Field& field : stored_.schema().fields) {
      if (!hides_wide_ids(field, codes_.widths())) continue;
      const std::span<const std::int64_t> ids = stored_.column<std::int64_t>(field.name);
      const auto wide = std::ranges::find_if(ids, [](std::int64_t id) { return !std::in_range<int>(id); });
      if (wide == ids.end()) continue;
      const std::string id = std::to_string(*wide);
      refuse_number({location_, rows_ + (wide - ids.begin()) / field.width, field.name, id + " has over 32 bits"}, id);
    }
  }

  Table stored_;
  Table coded_;
  std::unique_ptr<TableReader> reader_;
  std::string location_;
  const IdCodes& codes_;
  std::size_t rows_ = 0;
};

void add_all_ids(const DatasetReader& source, const Schema& schema, IdCodes& codes) {
  Schema columns = codes.widths().widened({schema.name, schema.fields});
  std::erase_if(columns.fields, [&](const Field& field) { return !codes.widths().wide_kind(field.name); });
  if (columns.fields.empty()) return;
  for_each_part(source, columns, [&](const Table& ids, std::size_t /*first_row*/) {
    stop_if_interrupted();
    codes.add(ids);
  });
  codes.settle();
}

std::unique_ptr<TableReader> open_coded(const DatasetReader& source, const Schema& schema, IdCodes& codes) {
  const auto hides = [&](const Field& field) { return CodedReader::hides_wide_ids(field, codes.widths()); };
  if (!codes.widths().has_wide(schema) && std::ranges::none_of(schema.fields, hides)) return source.open(schema);
  auto reader = std::make_unique<CodedReader>(source, schema, codes);
  add_all_ids(source, schema, codes);
  return reader;
}

}  // namespace

CodedDataset::CodedDataset(const DatasetReader& source, IdCodes& codes)
    : DatasetView(source, [&source, &codes](const Schema& schema) { return open_coded(source, schema, codes); }) {}

void DecodingWriter::append(const Table& table) {
  if (!codes_.widths().has_wide(table.schema())) {
    target_.append(table);
    return;
  }
  Table stored(codes_.widths().widened(table.schema()));
  codes_.decode(table, stored, codes_.widths());
  target_.append(stored);
}

void decode_errors(const IdCodes& codes, const std::function<void()>& body) {
  try {
    body();
  } catch (const WideIdError&) {
    throw;
  } catch (const RowError& error) {
    throw codes.decoded(error);
  } catch (const InputError& error) {
    const std::string message = codes.decoded(error.what());
    if (message == error.what()) throw;
    throw InputError(message);
  }
}

}  // namespace kreco::io
