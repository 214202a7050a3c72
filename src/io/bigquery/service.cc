#include "io/bigquery/service.h"

#include <algorithm>
#include <cstdlib>

#include <grpc/status.h>

#include "base/characters.h"
#include "base/text.h"

namespace millrace::bigquery {
namespace {

bool is_word_with(std::string_view marks, std::string_view text) {
  const auto allowed = [&](char letter) {
    return is_word_letter(letter) || marks.contains(letter);
  };
  return !text.empty() && std::ranges::all_of(text, allowed);
}

std::string address_in(const char* variable) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  const char* value = std::getenv(variable);
  const std::string_view address = value == nullptr ? "" : value;
  constexpr std::string_view kScheme = "http://";
  return std::string(address.substr(address.starts_with(kScheme) ? kScheme.size() : 0));
}

}  // namespace

TableId TableId::parse(const std::string& text) {
  // From the right, since a project that belongs to a domain has both marks in its own name.
  const std::size_t second = text.rfind('.');
  const std::size_t first = text.substr(0, second).find_last_of(":.");
  if (first != std::string::npos && second != std::string::npos) {
    TableId id{text.substr(0, first), text.substr(first + 1, second - first - 1),
               text.substr(second + 1)};
    if (is_word_with("-.:", id.project) && is_word_with("", id.dataset) &&
        is_word_with("-", id.table)) {
      return id;
    }
  }
  throw PipelineError(message("`{}` is not a table's name. Write `project:dataset.table`, in ASCII "
                              "letters, digits, `_` and `-`.",
                              text),
                      text);
}

std::string TableId::path() const {
  return message("projects/{}/datasets/{}/tables/{}", project, dataset, table);
}

std::string TableId::sql() const { return message("`{}`.`{}`.`{}`", project, dataset, table); }

std::optional<Emulator> Emulator::from_environment() {
  constexpr const char* kRest = "BIGQUERY_EMULATOR_HOST";
  constexpr const char* kGrpc = "BIGQUERY_STORAGE_EMULATOR_HOST";
  Emulator emulator{address_in(kRest), address_in(kGrpc)};
  if (emulator.rest.empty() != emulator.grpc.empty()) {
    throw PipelineError(message("set both {} and {}, or neither.", kRest, kGrpc));
  }
  return emulator.rest.empty() ? std::nullopt : std::optional(std::move(emulator));
}

void throw_fault(int code, std::string_view reason) {
  const std::string what = message("BigQuery: {}", reason);
  // These come with the codes of lasting faults.
  for (const char* words :
       {"rate limit", "Quota exceeded", "streaming buffer", "concurrent update"}) {
    if (reason.contains(words)) throw Unavailable(what);
  }
  switch (code) {
    case GRPC_STATUS_UNAUTHENTICATED: throw Unauthenticated(what);
    case GRPC_STATUS_PERMISSION_DENIED:
    case GRPC_STATUS_INVALID_ARGUMENT:
    case GRPC_STATUS_NOT_FOUND:
    case GRPC_STATUS_FAILED_PRECONDITION:
    case GRPC_STATUS_OUT_OF_RANGE:
    case GRPC_STATUS_UNIMPLEMENTED: throw JobError(what);
    default: throw Unavailable(what);
  }
}

}  // namespace millrace::bigquery
