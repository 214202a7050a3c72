#include "io/postgres/loader.h"

#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "io/postgres/copy_encoder.h"
#include "sql/quote.h"

namespace millrace::postgres {
namespace {

constexpr const char* kStage = "pg_temp.millrace_stage";
/// As COPY does, so that rows can bring their own values for an identity column.
constexpr const char* kOverriding = "OVERRIDING SYSTEM VALUE";

}  // namespace

Loader::Loader(Connection& connection, std::string table, const std::vector<Column>& columns,
               const arrow::Schema& schema, const TableOptions& options)
    : connection_(&connection), table_(std::move(table)), merge_{.insert_option = kOverriding} {
  const auto column_for = [&](const std::string& field) {
    return columns[field_index(schema, field)].name;
  };
  for (const std::string& field : options.key) merge_.key.push_back(column_for(field));
  if (!options.order_by.empty()) merge_.order_by = column_for(options.order_by);

  bool is_staged = options.has_key();
  std::vector<std::string> definitions;
  std::vector<std::string> casts;
  for (int i = 0; i < schema.num_fields(); ++i) {
    const WireType type = types_.emplace_back(wire_type(columns[i], *schema.field(i)->type()));
    const std::string name = sql::quote_name(merge_.columns.emplace_back(columns[i].name));
    is_staged |= type != columns[i].type;
    definitions.push_back(message("{} {}", name, type.sql()));
    casts.push_back(message("{}::{} AS {}", name, columns[i].cast, name));
  }
  // A deferred constraint would fail the commit, when it is too late to find the row.
  connection.run("SET CONSTRAINTS ALL IMMEDIATE");
  if (!is_staged) return;
  staged_columns_ = join(casts);
  types_.push_back({oid::kBool});
  connection.run(message("CREATE TABLE {} ({}, {} boolean, {} bigint) ON COMMIT DROP", kStage,
                         join(definitions), kRetractsColumn, kPlaceColumn));
}

std::int64_t Loader::load(const Outbox& outbox, std::span<const Outbox::Part> parts,
                          std::vector<RefusedRow>& refused) {
  if (parts.empty()) return 0;
  const auto send_all = [&](const Send& send) {
    for (const Outbox::Part& part : parts) {
      const HeldRows held = outbox.read(part);
      send(held, held.rows);
    }
  };
  if (attempt(send_all)) {
    rehearse();
    send_all(std::bind_front(&Loader::sift, this));
  }
  refused.append_range(std::exchange(refused_, {}));
  return std::exchange(replaced_, 0);
}

void Loader::rehearse() {
  if (const auto error = attempt([](const Send&) {})) throw StatementError(*error);
}

void Loader::sift(const HeldRows& held, std::span<const RowId> rows) {
  if (rows.empty()) return;
  const auto error = attempt([&](const Send& send) { send(held, rows); });
  if (!error) return;
  if (rows.size() == 1) return refused_.push_back({held.place_of(rows[0]), error->reason()});
  sift(held, rows.first(rows.size() / 2));
  sift(held, rows.subspan(rows.size() / 2));
}

std::optional<StatementError> Loader::attempt(const Feed& feed) {
  const bool is_staged = !staged_columns_.empty();
  const std::string names = for_each_name(merge_.columns, "#");
  const std::size_t refused_before = refused_.size();
  std::optional<StatementError> refusal;
  connection_->run("SAVEPOINT attempt");
  try {
    // Rows that were rolled back would otherwise pile up, and each attempt would scan them.
    if (is_staged) connection_->run(message("TRUNCATE {}", kStage));
    connection_->run(message("COPY {} FROM STDIN (FORMAT binary)",
                             is_staged ? kStage : message("{} ({})", table_, names)));
    connection_->send(kCopyHeader);
    std::int64_t next_place = 0;
    std::string bytes;
    feed([&](const HeldRows& held, std::span<const RowId> rows) {
      bytes.clear();
      encode_copy_rows(held, rows, types_, is_staged ? &next_place : nullptr, bytes, refused_);
      connection_->send(bytes);
    });
    connection_->send(kCopyTrailer);
    connection_->end_copy();

    if (!merge_.key.empty()) {
      replaced_ += merge_staged();
    } else if (is_staged) {
      connection_->run(message("INSERT INTO {} ({}) {} SELECT {} FROM {} ORDER BY {}", table_,
                               names, kOverriding, staged_columns_, kStage, kPlaceColumn));
    }
  } catch (const StatementError& error) {
    if (!error.blames_a_row()) throw;
    refusal = error;
    refused_.resize(refused_before);
    connection_->run("ROLLBACK TO attempt");
  }
  connection_->run("RELEASE attempt");
  return refusal;
}

// No index serves IS NOT DISTINCT FROM, so keys with a NULL in them are merged apart. Arrays take
// NULL to equal NULL, and can be hashed.
std::int64_t Loader::merge_staged() {
  const std::string has_null = for_each_name(merge_.key, "# IS NULL", " OR ");
  std::int64_t replaced = merge(message("NOT ({})", has_null),
                                for_each_name(merge_.key, "stored.# = fresh.#", " AND "));
  if (connection_->value(message("SELECT EXISTS (SELECT FROM {} WHERE {})", kStage, has_null)) ==
      "t") {
    replaced += merge(
        has_null, message("({}) AND {}", for_each_name(merge_.key, "stored.# IS NULL", " OR "),
                          for_each_name(merge_.key, "ARRAY[stored.#] = ARRAY[fresh.#]", " AND ")));
  }
  return replaced;
}

std::int64_t Loader::merge(const std::string& condition, const std::string& same_key) {
  const std::string rows =
      message("(SELECT {}, {}, {} FROM {} WHERE {}) AS staged", staged_columns_, kRetractsColumn,
              kPlaceColumn, kStage, condition);
  // The rows offered and the rows that they meet, less those that will be left.
  const std::string replaced = connection_->value(message(
      "WITH fresh AS ({}) SELECT (SELECT count(*) FROM {} WHERE NOT {}) + (SELECT count(*) FROM "
      "fresh WHERE EXISTS (SELECT FROM {} AS stored WHERE {})) - (SELECT count(*) FROM fresh WHERE "
      "NOT {})",
      merge_.deciding_rows(rows), rows, kRetractsColumn, table_, same_key, kRetractsColumn));
  connection_->run(merge_.statement(table_, rows, same_key));
  return std::stoll(replaced);
}

}  // namespace millrace::postgres
