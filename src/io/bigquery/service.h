#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "millrace/errors.h"

namespace millrace::bigquery {

// What BigQuery's two APIs have in common.

/// The parts hold nothing that would need quoting in a URL or between backticks.
struct TableId {
  std::string project;
  std::string dataset;
  std::string table;

  /// Throws PipelineError.
  static TableId parse(const std::string& text);

  /// "projects/p/datasets/d/tables/t".
  std::string path() const;
  std::string sql() const;
};

/// Each is `host:port`, and is reached without TLS or credentials.
struct Emulator {
  std::string rest;
  std::string grpc;

  /// Throws PipelineError if only one is set, since the other would be the real BigQuery.
  static std::optional<Emulator> from_environment();
};

/// Credentials get renewed, so this may pass if they have worked before.
class Unauthenticated : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// The Storage Write API does not know a table or its stream. It takes a while to hear of new ones.
class NotFound : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// `code` is a google.rpc.Code other than OK. Throws Unavailable if the fault may pass.
[[noreturn]] void throw_fault(int code, std::string_view reason);

}  // namespace millrace::bigquery
