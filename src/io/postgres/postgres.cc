#include "io/postgres/sink.h"
#include "io/postgres/source.h"

extern "C" const millrace::Postgres millrace_connector{.read = millrace::postgres::make_source,
                                                       .write = millrace::postgres::make_sink};
