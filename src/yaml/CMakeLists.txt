millrace_folder(yaml LINKS yaml-cpp::yaml-cpp USES graph
  # Sources
  formats memory

  # Transforms
  lookup operators

  # Sinks
  duckdb files

)
