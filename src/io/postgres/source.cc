#include "io/postgres/source.h"

#include <utility>

#include <arrow/type.h>

#include "base/hash.h"
#include "base/units.h"
#include "io/postgres/copy_decoder.h"
#include "io/postgres/own_input.h"
#include "io/postgres/scan.h"
#include "io/postgres/table_name.h"
#include "millrace/bytes.h"

namespace millrace::postgres {
namespace {

constexpr char kSnapshotVersion = 1;
constexpr std::int64_t kLargestRow = 512 * kMiB;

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
      : reading_(std::move(reading)),
        decoding_({.schema = reading_.declared, .max_record_bytes = kLargestRow},
                  /*was_inferred=*/false) {}

  SchemaPtr schema() const override { return decoding_.schema; }
  bool bounded() const override { return true; }

  // Only reading the rows would show whether they have changed. So a finished job runs anew, and
  // a sink that appends takes them for those that it has.
  std::vector<Input> inputs() override {
    return {{.name = reading_.label,
             .size = 1,
             .fingerprint = to_hex(hash_bytes(reading_.label)),
             .version = static_cast<std::int64_t>(hash_bytes(random_id()))}};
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
    if (rows->ends.empty()) return nullptr;
    return [this, rows = *std::move(rows)]() mutable {
      Decoded decoded = decode_copy_rows(std::move(rows), decoding_);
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
  Decoding decoding_;
  ScanPosition position_;
  std::optional<Scan> scan_;
};

}  // namespace

std::unique_ptr<Source> make_source(const PostgresReadOptions& options) {
  Reading reading = reading_of(options);
  announce(reading);
  return std::make_unique<PostgresSource>(std::move(reading));
}

}  // namespace millrace::postgres
