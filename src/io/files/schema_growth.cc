#include "io/files/schema_growth.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/schema.h"
#include "host/log.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

bool only_adds_fields(const arrow::FieldVector& before, const arrow::FieldVector& now) {
  return std::ranges::all_of(before, [&](const auto& old) {
    const auto same = std::ranges::find(now, old->name(), &arrow::Field::name);
    if (same == now.end()) return false;
    const arrow::DataType& was = *old->type();
    const arrow::DataType& is = *(*same)->type();
    if (was.id() != is.id() || was.num_fields() == 0) return was.Equals(is);
    return only_adds_fields(was.fields(), is.fields());
  });
}

}  // namespace

void check_schema_growth(const std::string& path, std::string_view before,
                         const arrow::Schema& now) {
  if (before == describe(now)) return;
  if (!only_adds_fields(widened(*parse_schema(before))->fields(), now.fields())) {
    throw PipelineError(
        message("the files at `{}` now suggest another schema than this job began with. Declare "
                "`schema`, which was: {}",
                path, before));
  }
  notice(message("The schema inferred from `{}` is now: {}", path, describe(now)));
}

}  // namespace millrace
