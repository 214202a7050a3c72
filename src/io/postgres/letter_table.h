#pragma once

#include "graph/letter_store.h"
#include "io/postgres/address.h"
#include "io/postgres/table_name.h"

namespace millrace::postgres {

// A table of dead letters: see LetterStore.

void read_letter_table(const Address& address, const TableName& table,
                       const LetterStore::OnLetters& on_letters);
void remove_from_letter_table(const Address& address, const TableName& table,
                              std::span<const LetterId> ids);

}  // namespace millrace::postgres
