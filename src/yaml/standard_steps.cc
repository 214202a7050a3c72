#include "yaml/catalogue.h"

namespace millrace {

// Each of these is defined by a file in transforms/.

// Sources

// Steps on single rows
void add_mapping_steps(Catalogue& catalogue);

// Steps with state

// Windows and groups

// Sinks

Catalogue Catalogue::standard() {
  Catalogue catalogue;
  // Sources

  // Steps on single rows
  add_mapping_steps(catalogue);

  // Steps with state

  // Windows and groups

  // Sinks

  return catalogue;
}

}  // namespace millrace
