#include "yaml/catalogue.h"

namespace millrace {

// Each of these is defined by a file in transforms/.
void add_read_steps(Catalogue& catalogue);
void add_mapping_steps(Catalogue& catalogue);
void add_reshaping_steps(Catalogue& catalogue);
void add_query_steps(Catalogue& catalogue);
void add_check_steps(Catalogue& catalogue);
void add_deduplicate_step(Catalogue& catalogue);
void add_entities_step(Catalogue& catalogue);
void add_window_steps(Catalogue& catalogue);
void add_combine_step(Catalogue& catalogue);
void add_join_steps(Catalogue& catalogue);
void add_write_steps(Catalogue& catalogue);
void add_postgres_steps(Catalogue& catalogue);
void add_bigquery_step(Catalogue& catalogue);
void add_broker_steps(Catalogue& catalogue);

Catalogue Catalogue::standard() {
  Catalogue catalogue;
  add_read_steps(catalogue);
  add_mapping_steps(catalogue);
  add_reshaping_steps(catalogue);
  add_query_steps(catalogue);
  add_check_steps(catalogue);
  add_deduplicate_step(catalogue);
  add_entities_step(catalogue);
  add_window_steps(catalogue);
  add_combine_step(catalogue);
  add_join_steps(catalogue);
  add_write_steps(catalogue);
  add_postgres_steps(catalogue);
  add_bigquery_step(catalogue);
  add_broker_steps(catalogue);

  return catalogue;
}

}  // namespace millrace
