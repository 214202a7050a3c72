#pragma once

#include <span>
#include <string>

#include "graph/source.h"
#include "io/postgres/connection.h"
#include "io/postgres/scan.h"
#include "io/postgres/table_name.h"

namespace millrace::postgres {

/// Lets the sinks downstream learn what the input of this name reads.
void announce(const Reading& reading);

/// Whether any of the inputs reads the table, by name, through a view or in a query.
/// The connection is to `address`, and in no transaction.
bool reads_table(std::span<const Input> inputs, const TableName& table, const Address& address,
                 Connection& connection);

}  // namespace millrace::postgres
