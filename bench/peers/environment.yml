# What Millrace is compared with. `make bench` installs it for you.
channels: [conda-forge]
dependencies:
  - apache-flink-libraries=2.2
  - openjdk=25
  - duckdb-cli=1.5
  - python=3.14  # as in .python-version
  - pip
  - pip: [apache-beam==2.79.0, orjson]
