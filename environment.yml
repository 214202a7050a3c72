# Everything that builds, tests and lints Millrace. `make` installs it for you.
channels: [conda-forge]
dependencies:
  # Build
  - gxx_linux-64=16
  - cmake=4.4
  - ninja=1
  - ccache=4
  - mold=2
  - nodejs=26  # only to fetch DuckDB's C header from its makers' npm package
  # Libraries
  - libarrow=23  # later builds cannot be installed beside Google's clients
  - libarrow-compute=23
  - libparquet=23
  - libduckdb=1.5.1
  - simdjson=4.6
  - rocksdb=11.8
  - libboost-headers=1.91
  - xxhash=0.8
  - yaml-cpp=0.8
  - cli11=2.7
  - nlohmann_json=3.12
  - mimalloc=3.2  # the one that mold is built with
  - cpp-httplib=0.43
  - prometheus-cpp=1.3
  # Connectors
  - librdkafka=2.14
  - libpq=18
  - libgoogle-cloud-pubsub-devel=3.3
  - libgoogle-cloud-bigquery-devel=3.3
  # Tests and lint
  - gtest=1.18
  - clang=22
  - clang-tools=22
  - clang-format=22
  # As in .python-version. Beam and the BigQuery emulator have no builds for 3.15 yet.
  - python=3.14
  - pip=26  # for requirements.txt
