#include "io/tables/table_options.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

void require_columns(const arrow::FieldVector& fields, const std::string& owner,
                     std::string_view system) {
  if (fields.empty()) {
    throw PipelineError(message("{} cannot store {} with no fields.", system, owner));
  }
  for (const auto& field : fields) {
    if (field->name().empty() || field->name().contains('\0')) {
      throw PipelineError(
          message("{} cannot store a field whose name is empty or holds a NUL. Rename or drop it "
                  "with MapToFields.",
                  system));
    }
    const arrow::DataType* type = field->type().get();
    while (kind_of(*type) == Kind::list) type = type->field(0)->type().get();
    if (kind_of(*type) == Kind::record) {
      require_columns(type->fields(), message("the record `{}`", field->name()), system);
    }
  }
}

}  // namespace

void TableOptions::rewrite(const Rewrite& rewrite) {
  if (has_key() && !rewrite.field.empty() && !std::ranges::contains(key, rewrite.field)) {
    throw PipelineError(
        message("a range cannot be replayed into the table `{}`: its `key` lacks `{}`, so a row "
                "inside the range could replace one outside. Leave out --from and --to.",
                name, rewrite.field),
        name);
  }
  write_disposition = WriteDisposition::rewrite;
  rewritten_rows = rewrite.rows;
}

void check_table_options(const TableOptions& options, const arrow::Schema& schema,
                         std::string_view system) {
  require_columns(schema.fields(), "rows", system);
  std::ignore = field_indices(schema, options.key);
  if (options.order_by.empty()) return;
  std::ignore = field_index(schema, options.order_by);
  if (!options.has_key()) {
    throw PipelineError("`order_by` chooses between rows of one `key`, so give that too.",
                        "order_by");
  }
}

std::string describe_table(const TableOptions& options, const arrow::Schema& schema,
                           std::string_view place) {
  std::string words = message("table {} in {}, {} ({})", options.name, place,
                              name_of(options.write_disposition), describe(schema));
  if (options.has_key()) words += ", key " + join(options.key);
  if (!options.order_by.empty()) words += ", ordered by " + options.order_by;
  return words;
}

}  // namespace millrace
