#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <arrow/type_fwd.h>

namespace millrace::flink {

using Bytes = std::shared_ptr<arrow::Buffer>;

// flink/millrace/Worker.java is the other side, and lists these in the same order.

struct Request {
  enum class Kind : std::uint8_t {
    restore,
    restore_group,
    start,
    parcel,
    tick,
    notes,
    flush,
    snapshot,
    complete,
    end
  };

  Kind kind;
  /// The checkpoint, where there is one.
  std::int64_t number;
  Bytes bytes;
};

/// The number beside one is the vertex of a parcel, a key group, or a counter's value.
enum class Reply : std::uint8_t { done, parcel, state, group_state, note, counter };

// A worker's pipes to its subtask. Each request has any number of replies, and then `done`.

/// From now on the process ends as soon as the subtask's does, and removes `scratch`.
void open_channel(std::string scratch);
Request next_request();
void reply(Reply kind, std::int64_t number = 0, std::string_view bytes = {});

/// What redirects a worker's pipes in bash, so that nothing the user's code prints can enter them.
inline constexpr std::string_view kRedirections = "3<&0 4>&1 </dev/null >&2";

}  // namespace millrace::flink
