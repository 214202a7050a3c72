#include "yaml/transforms/sink_options.h"

namespace millrace {
namespace {

using Type = Option::Type;

}  // namespace

Option disposition_option() {
  return {.name = "write_disposition",
          .type = Type::choice,
          .help =
              "What a new run does with earlier rows: keeps them (the default), replaces "
              "them, or refuses to start.",
          .choices = {kWriteDispositionNames.begin(), kWriteDispositionNames.end()}};
}

Option create_disposition_option() {
  return {.name = "create_disposition",
          .type = Type::choice,
          .help = "Whether a missing table is created (the default) or refused.",
          .choices = {"CREATE_IF_NEEDED", "CREATE_NEVER"}};
}

Option key_option() {
  return {"key", Type::texts, "A row replaces any other with the same values here."};
}

Option order_by_option() {
  return {"order_by", Type::text,
          "With `key`: the row with the greater value wins, rather than the later one."};
}

Option rejected_rows_option() {
  return {"error_handling", Type::map,
          "`{output: NAME}` sends the rows that are refused to the output `Step.NAME`."};
}

WriteDisposition disposition_of(const Config& config) {
  const Config name = config["write_disposition"];
  if (!name) return WriteDisposition::append;
  return static_cast<WriteDisposition>(name.choice(disposition_option().choices));
}

TableOptions table_options_in(const Config& config) {
  const Config create = config["create_disposition"];
  return {.name = config["table"].text(),
          .write_disposition = disposition_of(config),
          .create_if_needed = !create || create.choice(create_disposition_option().choices) == 0,
          .key = config["key"].texts(),
          .order_by = config["order_by"].text_or("")};
}

}  // namespace millrace
