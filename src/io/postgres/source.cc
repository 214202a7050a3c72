#include "io/postgres/source.h"

#include <utility>

#include <arrow/type.h>

#include "base/hash.h"
#include "formats/schema.h"
#include "io/postgres/copy_decoder.h"
#include "io/postgres/scan.h"
#include "io/postgres/table_name.h"
#include "millrace/bytes.h"

namespace millrace::postgres {
namespace {

constexpr char kSnapshotVersion = 1;

Reading reading_of(const PostgresReadOptions& options) {
  if (options.table.empty() == options.query.empty()) {
    throw PipelineError("give either `table` or `query`.", "query");
  }
  Reading reading{.address = Address(options.login), .declared = options.schema};
  if (options.query.empty()) {
    reading.query = "SELECT * FROM " + TableName::parse(options.table).sql();
    reading.label = message("table `{}` in {}", options.table, reading.address.label);
  } else {
    reading.query = options.query.substr(0, options.query.find_last_not_of("; \t\r\n") + 1);
    reading.label = message("query {} in {}", to_hex(hash_bytes(reading.query)).substr(0, 8),
                            reading.address.label);
  }
  if (reading.declared) return reading;

  Connection connection(reading.address, /*has_worked=*/false);
  arrow::FieldVector fields;
  for (const Column& column : columns_read_by(connection, reading)) {
    fields.push_back(arrow::field(column.name, default_type(column)));
  }
  reading.declared = arrow::schema(std::move(fields));
  return reading;
}

class PostgresSource final : public Source {
 public:
  explicit PostgresSource(Reading reading)
      : reading_(std::move(reading)), schema_(widened(*reading_.declared)) {}

  SchemaPtr schema() const override { return schema_; }
  bool bounded() const override { return true; }

  // Only reading the rows would show whether they have changed. So they count as new each time,
  // and also as holding the old ones, which keeps a sink that appends from doubling those.
  std::vector<Input> inputs() override {
    return {{.name = reading_.label,
             .size = 1,
             .fingerprint = random_id(),
             .extends = [](std::int64_t, std::string_view) { return true; }}};
  }

  void open(const SourceContext& context) override {
    if (ByteReader in(context.snapshot); !in.done()) {
      if (in.fixed<char>() != kSnapshotVersion) {
        throw JobError(
            message("the position in {} is in a format that this Millrace cannot read. "
                    "Resume with the Millrace that wrote it.",
                    reading_.label));
      }
      position_ = in.fixed<ScanPosition>();
    }
    if (position_.finished == 0) scan_.emplace(reading_, position_, context.chunk_bytes);
  }

  Backlog poll(Timestamp /*now*/) override {
    if (position_.finished != 0) return {.finished = true};
    std::string waiting_for = scan_->waiting_for();
    return {.ready = {0}, .unopened = !waiting_for.empty(), .waiting_for = std::move(waiting_for)};
  }

  Chunk read(PartitionId /*partition*/) override {
    std::optional<CopiedRows> rows = scan_->take();
    if (!rows) return nullptr;
    position_ = rows->end;
    if (rows->count == 0) return nullptr;
    return [this, rows = *std::move(rows)] {
      Decoded decoded = decode_copy_rows(rows.bytes, rows.count, *reading_.declared, rows.types);
      decoded.origin.source = reading_.label;
      return decoded;
    };
  }

  std::string snapshot() override {
    std::string bytes(1, kSnapshotVersion);
    ByteWriter(bytes).fixed(position_);
    return bytes;
  }

 private:
  Reading reading_;
  SchemaPtr schema_;
  ScanPosition position_;
  std::optional<Scan> scan_;
};

}  // namespace

std::unique_ptr<Source> make_source(const PostgresReadOptions& options) {
  return std::make_unique<PostgresSource>(reading_of(options));
}

}  // namespace millrace::postgres
