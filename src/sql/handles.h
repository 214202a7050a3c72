#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include <duckdb.h>

namespace millrace::sql {

template <class Handle, void (*destroy)(Handle*)>
struct Destroy {
  void operator()(Handle handle) const { destroy(&handle); }
};

/// Owns one of the handles of DuckDB's C API.
template <class Handle, void (*destroy)(Handle*)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle, destroy>>;

using LogicalType = Owned<duckdb_logical_type, duckdb_destroy_logical_type>;
using DataChunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;
using Value = Owned<duckdb_value, duckdb_destroy_value>;

/// Copies and frees a string that DuckDB allocated. Null gives an empty one.
inline std::string adopt(const char* text) {
  const std::unique_ptr<char, decltype(&duckdb_free)> owned(const_cast<char*>(text), duckdb_free);
  return text == nullptr ? "" : text;
}

}  // namespace millrace::sql
