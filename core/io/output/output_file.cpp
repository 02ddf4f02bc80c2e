#include "kreco/core/io/output/output_file.hpp"

#include <utility>

#include "kreco/core/io/output/file_system.hpp"

namespace kreco::io {

OutputFile::OutputFile(const std::filesystem::path& path, std::filesystem::path shown_as)
    : shown_as_(std::move(shown_as)), file_(std::fopen(path.c_str(), "wb"), std::fclose) {
  if (!file_) fail_to_write(shown_as_);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail_to_write(shown_as_);
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0) fail_to_write(shown_as_);
}

}  // namespace kreco::io
