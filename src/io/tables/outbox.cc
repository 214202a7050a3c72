#include "io/tables/outbox.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "host/status.h"
#include "io/tables/merge.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

constexpr char kTokenVersion = 1;

struct Token {
  /// Ascending indices.
  std::vector<std::int64_t> rejected;
  Committable spooled;

  std::string bytes() const {
    std::string out(1, kTokenVersion);
    ByteWriter writer(out);
    writer.varint(rejected.size());
    for (std::int64_t last = 0; const std::int64_t index : rejected) {
      writer.varint(index - std::exchange(last, index));
    }
    writer.raw(spooled.token);
    return out;
  }

  static Token of(const Committable& epoch) {
    ByteReader in(epoch.token);
    if (in.fixed<char>() != kTokenVersion) {
      throw JobError(
          message("the rows that `{}` has yet to commit are in a format that this Millrace cannot "
                  "read. Resume with the Millrace that wrote them.",
                  epoch.step));
    }
    std::vector<std::int64_t> rejected(in.varint());
    for (std::int64_t last = 0; std::int64_t& index : rejected) index = last += in.varint();
    return {std::move(rejected), {epoch.step, epoch.epoch, std::string(in.rest())}};
  }
};

SinkContext as_the_spool_sees(SinkContext context) {
  for (Committable& epoch : context.pending) epoch = Token::of(epoch).spooled;
  return context;
}

SchemaPtr with_origins(const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  fields.push_back(arrow::field("raw", arrow::binary()));
  fields.push_back(arrow::field("position", arrow::int64()));
  fields.push_back(arrow::field("source", arrow::binary()));
  return arrow::schema(std::move(fields));
}

/// A batch has one source, so only its first row names it.
arrow::ArrayVector origin_columns(const Batch& batch) {
  arrow::BinaryBuilder raw;
  arrow::Int64Builder positions;
  arrow::BinaryBuilder source;
  if (const Origin* origin = batch.origin.get(); origin != nullptr && !batch.empty()) {
    must(positions.Reserve(batch.size()));
    for (const RowId row : batch.rows()) {
      const Origin::Record& record = origin->records[(*batch.records)[row]];
      must(record.raw.data() == nullptr ? raw.AppendNull() : raw.Append(record.raw));
      positions.UnsafeAppend(origin->first_position + record.position);
    }
    must(source.Append(origin->source));
  }
  arrow::ArrayVector columns;
  for (auto* builder : std::to_array<arrow::ArrayBuilder*>({&raw, &positions, &source})) {
    must(builder->AppendNulls(batch.size() - builder->length()));
    columns.push_back(must(builder->Finish()));
  }
  return columns;
}

/// The rows given, as they were when they reached the sink.
Batch restore(const ColumnsPtr& held, const SchemaPtr& schema, const Rows& rows) {
  const Batch all{.columns = held};
  const ColumnsPtr taken = all.take(rows).columns;
  arrow::ArrayVector columns = taken->columns();
  const std::span origins = std::span(columns).last(3);
  const auto& raw = static_cast<const arrow::BinaryArray&>(*origins[0]);
  const auto& positions = static_cast<const arrow::Int64Array&>(*origins[1]);
  const auto& source = static_cast<const arrow::BinaryArray&>(*held->columns().back());

  Batch batch;
  if (source.IsValid(0)) {
    Origin origin{.source = source.GetString(0), .storage = taken};
    std::vector<RecordId> records(rows.size());
    std::ranges::iota(records, 0);
    for (const RecordId i : records) {
      origin.records.push_back(
          {raw.IsValid(i) ? raw.GetView(i) : std::string_view(), positions.Value(i)});
    }
    batch.records = share(std::move(records));
    batch.origin = std::make_shared<const Origin>(std::move(origin));
  }
  columns.resize(schema->num_fields());
  batch.columns = arrow::RecordBatch::Make(schema, std::ssize(rows), std::move(columns));
  return batch;
}

}  // namespace

Outbox::Outbox(const SinkContext& context, const SchemaPtr& schema)
    : schema_(schema),
      spool_(as_the_spool_sees(context), with_origins(*with_retractions(*schema))),
      holds_dead_letters_(context.dead_letters),
      begun_(context.committed > 0 || !context.pending.empty()) {}

Batch Outbox::encode(const Batch& batch) {
  const ColumnsPtr rows = with_retractions(batch).dense().columns;
  arrow::ArrayVector columns = rows->columns();
  columns.append_range(origin_columns(batch));
  return Spool::encode({.columns = arrow::RecordBatch::Make(with_origins(*rows->schema()),
                                                            batch.size(), std::move(columns))});
}

std::optional<Prepared> Outbox::prepare(Epoch epoch, bool is_last) {
  // The first commit creates or truncates the table, even if no row has come.
  if (std::exchange(begun_, true) && !is_last && !spool_.has_rows()) return std::nullopt;
  Prepared prepared = spool_.prepare(epoch, is_last);
  prepared.token = Token{.spooled = {.token = std::move(prepared.token)}}.bytes();
  return prepared;
}

bool Outbox::has_made(const Committable& epoch) { return epoch.token.starts_with(kTokenVersion); }

bool Outbox::is_last(const Committable& epoch) { return Spool::is_last(Token::of(epoch).spooled); }

std::vector<Outbox::Part> Outbox::parts(const Committable& epoch) const {
  const Token token = Token::of(epoch);
  auto rejected = token.rejected.begin();
  std::vector<Part> parts;
  std::int64_t first = 0;
  for (const SpooledBatch& spooled : spool_.batches(token.spooled)) {
    Part& part = parts.emplace_back(spooled, RowPlace{epoch.epoch, first});
    for (; rejected != token.rejected.end() && *rejected < first + spooled.rows; ++rejected) {
      part.rejected.push_back(*rejected - first);
    }
    first += spooled.rows;
  }
  return parts;
}

HeldRows Outbox::read(const Part& part) const {
  HeldRows held{.columns = spool_.read(part.spooled), .first = part.first};
  held.rows.reserve(part.spooled.rows);
  std::ranges::set_difference(std::views::iota(RowId{0}, static_cast<RowId>(part.spooled.rows)),
                              part.rejected, std::back_inserter(held.rows));
  return held;
}

void Outbox::settle(std::span<const Committable> epochs, std::size_t committed,
                    std::vector<RefusedRow> refused) const {
  for (const Committable& epoch : epochs.first(committed)) {
    spool_.discard(Token::of(epoch).spooled);
  }
  if (refused.empty()) return;
  throw NeedsAmending(amendments(epochs.subspan(committed), std::move(refused)), committed);
}

std::vector<Amendment> Outbox::amendments(std::span<const Committable> epochs,
                                          std::vector<RefusedRow> refused) const {
  if (holds_dead_letters_) {
    throw JobError(
        message("the table of dead letters refuses one: {}. Alter the table so that it takes every "
                "letter, then run the job again.",
                refused.front().reason));
  }
  std::ranges::sort(refused, {}, &RefusedRow::place);
  std::vector<Amendment> amendments;
  for (const Committable& epoch : epochs) {
    const auto its_own = std::ranges::equal_range(
        refused, epoch.epoch, {}, [](const RefusedRow& row) { return row.place.epoch; });
    if (!its_own.empty()) amendments.append_range(amend(epoch, its_own));
  }
  return amendments;
}

std::vector<Amendment> Outbox::amend(const Committable& epoch,
                                     std::span<const RefusedRow> refused) const {
  Token token = Token::of(epoch);
  for (const RefusedRow& row : refused) token.rejected.push_back(row.place.index);
  std::ranges::sort(token.rejected);
  const Committable amended{epoch.step, epoch.epoch, token.bytes()};

  std::vector<Amendment> amendments;
  for (const Part& part : parts(epoch)) {
    Rows rows;
    std::vector<Rejection> rejections;
    for (; !refused.empty() && refused[0].place.index < part.first.index + part.spooled.rows;
         refused = refused.subspan(1)) {
      rejections.push_back({static_cast<RowId>(rows.size()), Failure::rejected, refused[0].reason});
      rows.push_back(refused[0].place.index - part.first.index);
    }
    if (rows.empty()) continue;
    amendments.push_back(
        {amended, restore(spool_.read(part.spooled), schema_, rows), std::move(rejections)});
  }
  return amendments;
}

}  // namespace millrace
