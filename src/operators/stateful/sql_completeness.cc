#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "host/status.h"
#include "operators/stateful/entities.h"
#include "sql/batch_table.h"
#include "sql/quote.h"
#include "sql/sandbox.h"

namespace millrace {
namespace {

constexpr auto kNumber = "millrace_entity";

/// Tests many entities with one query, grouped by their numbers.
class SqlTest {
 public:
  SqlTest(const SchemaPtr& events, const std::vector<std::string>& key,
          const std::string& condition)
      : schema_(must(events->AddField(0, arrow::field(kNumber, arrow::int64())))),
        table_(schema_,
               sql::BatchTable::Opener([this] { return sql::BatchTable::supply({&scanned_, 1}); })),
        connection_(sql::connect_to_sandbox()),
        query_(connection_.prepare(query_text(key, condition))) {}

  TypePtr answer_type() const { return query_.schema()->field(1)->type(); }

  std::vector<Completeness> test(const Candidates& candidates) {
    std::vector<std::int64_t> numbers;
    for (std::size_t entity = 0; entity < candidates.size(); ++entity) {
      numbers.resize(candidates.bounds[entity + 1], static_cast<std::int64_t>(entity));
    }
    const std::int64_t count = std::ssize(numbers);
    arrow::ArrayVector columns{
        std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(numbers)))};
    columns.append_range(candidates.events->columns());
    const ColumnsPtr events = arrow::RecordBatch::Make(schema_, count, std::move(columns));
    std::vector<Completeness> answers(candidates.size(), false);
    answer(*events, candidates.bounds, 0, answers);
    return answers;
  }

 private:
  std::string query_text(const std::vector<std::string>& key, const std::string& condition) const {
    std::vector<std::string> groups{kNumber};
    for (const std::string& field : key) groups.push_back(sql::quote_name(field));
    return message("SELECT {}, (\n{}\n) FROM {} GROUP BY {}", kNumber, condition, table_.sql(),
                   join(groups));
  }

  /// A query that fails is tried on each half, until the entity at fault is alone.
  void answer(const arrow::RecordBatch& events, std::span<const std::int32_t> bounds,
              std::size_t first, std::vector<Completeness>& answers) {
    scanned_ = {.columns = events.Slice(bounds.front(), bounds.back() - bounds.front())};
    const auto result = sql::try_query(query_);
    if (result) {
      const arrow::Int64Array entities((*result)->column_data(0));
      const arrow::BooleanArray complete((*result)->column_data(1));
      for (std::int64_t row = 0; row < entities.length(); ++row) {
        answers[entities.Value(row)] = complete[row].value_or(false);
      }
    } else if (bounds.size() == 2) {
      answers[first] = std::unexpected(result.error());
    } else {
      const std::size_t half = bounds.size() / 2;
      answer(events, bounds.first(half + 1), first, answers);
      answer(events, bounds.subspan(half), first + half, answers);
    }
  }

  SchemaPtr schema_;
  Batch scanned_;
  sql::BatchTable table_;
  sql::Connection connection_;
  sql::Statement query_;
};

}  // namespace

std::function<CompletenessTest()> sql_completeness(const SchemaPtr& events,
                                                   const std::vector<std::string>& key,
                                                   const std::string& condition) {
  sql::require_distinct_names(events->fields());
  std::ignore = field_indices(*events, key);
  try {
    const TypePtr type = SqlTest(events, key, condition).answer_type();
    if (kind_of(*type) != Kind::boolean) {
      throw PipelineError(message("the condition must be a BOOL, and is {}.", type_name(*type)),
                          condition);
    }
  } catch (const sql::Error& error) {
    throw PipelineError(message("{}\nThe condition is over all of an entity's events, as after "
                                "HAVING: `count(*) = max(parts)`.",
                                error.summary()),
                        condition);
  }
  return [=] {
    return std::bind_front(&SqlTest::test, std::make_shared<SqlTest>(events, key, condition));
  };
}

}  // namespace millrace
