millrace_folder(yaml LINKS yaml-cpp::yaml-cpp USES graph
  # Sources
  formats memory

  # Tables on servers
  bigquery postgres

  # Transforms
  lookup operators python

  # Sinks
  duckdb files

  # Brokers
  messages kafka pubsub

)
