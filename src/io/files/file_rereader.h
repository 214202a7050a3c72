#pragma once

#include <memory>
#include <string>

#include "formats/decoder.h"
#include "graph/rereader.h"

namespace millrace {

/// Decodes again the records of the files at one `path`. Only for CSV must the file still be there,
/// for its header.
class FileRereader : public Rereader {
 public:
  FileRereader(std::string path, std::shared_ptr<const Decoding> decoding)
      : reread_path_(std::move(path)), decoding_(std::move(decoding)) {}

  bool reads(const std::string& source) const final;
  std::expected<Decoded, std::string> reread(Origin records) const final;

 private:
  std::string reread_path_;
  std::shared_ptr<const Decoding> decoding_;
};

}  // namespace millrace
