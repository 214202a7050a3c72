# The peers: Flink and DuckDB's CLI. A JDK comes from PATH.
channels: [conda-forge]
dependencies: [apache-flink=2.1.0, duckdb-cli=1.5]
