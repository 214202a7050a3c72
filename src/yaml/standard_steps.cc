#include "yaml/catalogue.h"

namespace millrace {

// Each of these is defined by a file in transforms/.

// Sources
void add_read_steps(Catalogue& catalogue);

// Steps on single rows
void add_mapping_steps(Catalogue& catalogue);
void add_reshaping_steps(Catalogue& catalogue);
void add_query_steps(Catalogue& catalogue);
void add_check_steps(Catalogue& catalogue);

// Steps with state
void add_deduplicate_step(Catalogue& catalogue);
void add_entities_step(Catalogue& catalogue);

// Windows and groups
void add_window_steps(Catalogue& catalogue);
void add_combine_step(Catalogue& catalogue);
void add_join_steps(Catalogue& catalogue);

// Sinks
void add_write_steps(Catalogue& catalogue);

// Tables on servers
void add_postgres_steps(Catalogue& catalogue);
void add_bigquery_step(Catalogue& catalogue);

// Brokers
void add_broker_steps(Catalogue& catalogue);

Catalogue Catalogue::standard() {
  Catalogue catalogue;
  // Sources
  add_read_steps(catalogue);

  // Steps on single rows
  add_mapping_steps(catalogue);
  add_reshaping_steps(catalogue);
  add_query_steps(catalogue);
  add_check_steps(catalogue);

  // Steps with state
  add_deduplicate_step(catalogue);
  add_entities_step(catalogue);

  // Windows and groups
  add_window_steps(catalogue);
  add_combine_step(catalogue);
  add_join_steps(catalogue);

  // Sinks
  add_write_steps(catalogue);

  // Tables on servers
  add_postgres_steps(catalogue);
  add_bigquery_step(catalogue);

  // Brokers
  add_broker_steps(catalogue);

  return catalogue;
}

}  // namespace millrace
