millrace_folder(yaml
  USES bigquery duckdb files formats graph kafka lookup memory messages operators postgres pubsub
    python
  LINKS yaml-cpp::yaml-cpp)
