#pragma once

// Datasets as code that knows only narrow ids reads and writes them. The codes last as long as the IdCodes do.

#include "kreco/core/io/dataset_view.hpp"
#include "kreco/core/io/ids/id_codes.hpp"
#include "kreco/core/io/output/dataset_writer.hpp"

namespace kreco::io {

/// Opening a table gives codes to all its new ids, so those of the first table of a kind keep their order.
class CodedDataset : public DatasetView {
 public:
  CodedDataset(const DatasetReader& source, IdCodes& codes);
};

class DecodingWriter : public DatasetWriter {
 public:
  DecodingWriter(DatasetWriter& target, const IdCodes& codes) : target_(target), codes_(codes) {}

  void append(const Table& table) override;
  void commit(const Metadata& metadata) override { target_.commit(metadata); }

 private:
  DatasetWriter& target_;
  const IdCodes& codes_;
};

/// Calls `body`, and puts the ids back into any InputError that it throws.
void decode_errors(const IdCodes& codes, const std::function<void()>& body);

}  // namespace kreco::io
