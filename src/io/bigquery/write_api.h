#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/bigquery/columns.h"
#include "io/bigquery/service.h"

namespace millrace::bigquery {

/// The rows of one request, which land together or not at all.
struct Append {
  /// Where the first belongs in the stream.
  std::int64_t offset = 0;
  /// Protobuf messages, one after another, and where each ends.
  std::string bytes;
  std::vector<std::size_t> ends;
};

struct AppendResult {
  /// A google.rpc.Code.
  int code = 0;
  std::string reason;
  /// By their index in the request.
  std::vector<std::pair<std::size_t, std::string>> row_errors;

  /// Now or earlier.
  bool landed() const;
  bool stream_is_gone() const;
};

/// BigQuery's Storage Write API.
class WriteApi {
 public:
  /// Throws JobError if there are no credentials.
  explicit WriteApi(const std::optional<Emulator>& emulator);
  ~WriteApi();

  /// A stream whose rows show as soon as they land. Failures go through throw_fault().
  std::string create_stream(const TableId& table);
  /// The stream that every table has. It takes upserts, and ignores offsets.
  static std::string default_stream(const TableId& table);

  /// Sends them all without waiting, and gives a result for each. Field N of a message is the
  /// Nth of `columns`, counting from 1.
  std::vector<AppendResult> append(const std::string& stream, const Columns& columns,
                                   std::span<const Append> appends);

 private:
  struct Stub;
  std::unique_ptr<Stub> stub_;
};

}  // namespace millrace::bigquery
