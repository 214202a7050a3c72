#pragma once

#include <string>

#include "graph/letter_store.h"
#include "io/duckdb/table_name.h"

namespace millrace {

// A table of dead letters in the warehouse at `path`: see LetterStore.

void read_letter_table(const std::string& path, const TableName& table,
                       const LetterStore::OnLetters& on_letters);
void remove_from_letter_table(const std::string& path, const TableName& table,
                              std::span<const LetterId> ids);

}  // namespace millrace
