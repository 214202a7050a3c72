#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/pipeline.h"

namespace millrace {

/// Which field of a source holds the time of the event.
struct TimeField {
  Field field{};
  /// What one of a numeric field's units is. A Timestamp needs none.
  std::optional<Duration> unit{};
  /// How far out of order a file's records can be. Without it, a bounded source has no late data.
  std::optional<Duration> max_delay{};
};

namespace detail {

enum class FileFormat : std::uint8_t { json, csv, text, parquet };

struct FileInput {
  FileFormat format;
  /// Null to infer the fields.
  const Type* record;
  std::string path;
  TimeField event_time;
  bool watch;
  bool assume_new;
};

Node add_file_source(Builder& builder, const FileInput& input);
Node add_create(Builder& builder, const Type& type, Type::Items elements, const TimeField& time);
void add_file_sink(Node input, FileFormat format, const std::string& path, bool truncate);

template <class T, FileFormat Format>
struct ReadFiles {
  /// A file, a folder, a glob, or `-` for standard input.
  std::string path;
  TimeField event_time{};
  /// Never finish: follow new, growing and rotated files.
  bool watch = false;
  /// A changed file under an old name holds only new records.
  bool assume_new = false;

  PCollection<T> begin(const Pipeline& pipeline) const {
    const Type* record = nullptr;
    if constexpr (!std::same_as<T, Row>) record = &type_of<T>();
    return PCollection<T>(
        add_file_source(pipeline.builder(), {Format, record, path, event_time, watch, assume_new}));
  }
};

template <FileFormat Format>
struct WriteFiles {
  /// `out/rows.csv` gives `out/rows-00001-0000000001.csv` and so on.
  std::string path;
  /// A new run removes the files of earlier runs.
  bool truncate = false;

  void expand(const AnyCollection& input) const {
    add_file_sink(input.node(), Format, path, truncate);
  }
};

}  // namespace detail

// The struct is the schema. A record that lacks a field is a dead letter, unless that field is a
// std::optional or a std::vector.

template <class T = Row>
using ReadFromJson = detail::ReadFiles<T, detail::FileFormat::json>;
template <class T = Row>
using ReadFromCsv = detail::ReadFiles<T, detail::FileFormat::csv>;
template <class T = Row>
using ReadFromParquet = detail::ReadFiles<T, detail::FileFormat::parquet>;
using ReadFromText = detail::ReadFiles<std::string, detail::FileFormat::text>;

/// A bounded source of the elements given.
template <class T>
struct Create {
  std::vector<T> elements;
  TimeField event_time{};

  PCollection<T> begin(const Pipeline& pipeline) const {
    detail::check_value(elements);
    return PCollection<T>(detail::add_create(pipeline.builder(), detail::type_of<T>(),
                                             {elements.data(), elements.size()}, event_time));
  }
};

using WriteToJson = detail::WriteFiles<detail::FileFormat::json>;
using WriteToCsv = detail::WriteFiles<detail::FileFormat::csv>;
using WriteToParquet = detail::WriteFiles<detail::FileFormat::parquet>;
using WriteToText = detail::WriteFiles<detail::FileFormat::text>;

struct WriteToDuckDB {
  /// The database file, which is created if it is missing.
  std::string path;
  std::string table;
  /// An element replaces any row with the same values in these fields.
  Fields key{};
  /// With a key: the row with the greater value here wins, rather than the later one.
  Field order_by{};
  /// A new run removes the rows of earlier runs.
  bool truncate = false;

  void expand(const AnyCollection& input) const;
};

/// Prints each element as a line of JSON. A crash in the middle of a commit repeats its lines.
struct Print {
  bool to_stderr = false;

  void expand(const AnyCollection& input) const;
};

}  // namespace millrace
