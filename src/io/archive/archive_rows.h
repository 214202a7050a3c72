#pragma once

#include <memory>
#include <optional>

#include <parquet/type_fwd.h>

#include "graph/recording.h"
#include "io/archive/archive_folder.h"
#include "io/messages/messages.h"

namespace millrace {

// Messages as the archive's rows, and back.

const SchemaPtr& archive_schema();
std::shared_ptr<parquet::WriterProperties> archive_encoding();

ColumnsPtr archive_rows(const Messages& chunk, const Recording& recording);
/// The rows of one chunk, moved to another place in the archive.
ColumnsPtr renumbered(const arrow::RecordBatch& chunk, const Recording& recording);

/// The file that would hold just these rows, of which there are some.
ArchiveFile extent_of(const arrow::RecordBatch& rows);
Timestamp last_arrival_in(const arrow::RecordBatch& rows);

/// How the chunk came that begins at `row`. Nothing if none begins there. It takes rows with
/// any columns, and throws JobError if they are an archive of another format.
std::optional<Arrival> chunk_beginning_at(const arrow::RecordBatch& rows, std::int64_t row);
/// Adds the message at `row` and the rest of its chunk, as far as they go. Returns the next row.
std::int64_t take_messages(const arrow::RecordBatch& rows, std::int64_t row, Messages& chunk);

}  // namespace millrace
