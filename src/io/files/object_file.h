#pragma once

#include <memory>
#include <string>

#include <arrow/io/type_fwd.h>

namespace millrace {

/// Opens an object so that reading it in order, in small pieces, takes few requests.
std::shared_ptr<arrow::io::RandomAccessFile> open_object(const std::string& path);

}  // namespace millrace
