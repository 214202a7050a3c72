# Each cell changes one thing in the plain job. cells.py says what the keys mean, inputs.py has the
# inputs, and jobs.cc the same jobs through the SDK.

- {name: plain, about: "JSON lines of ten fields, summed", sdk: {}}
- {name: one-thread, about: One thread, flags: [--threads=1], sdk: {}}

# The shape of the input.

- {name: rows-narrow, about: Two fields, input: narrow, sdk: {source: narrow}}
- name: rows-wide
  about: 200 fields, of inferred types
  input: wide
  reading: {schema: null}
  sdk: {source: inferred}
- {name: rows-nested, about: Records and lists, input: nested, sdk: {source: nested}}
- {name: rows-long-text, about: 9 KB of text, input: long, sdk: {source: noted}}
- {name: rows-escaped, about: Text with escapes and accents, input: escaped, sdk: {source: noted}}
- {name: rows-shuffled, about: Fields in varying order, input: shuffled, sdk: {}}
- name: rows-unknown
  about: Eight fields that the schema lacks
  reading: &two_fields {schema: "id:INT64, amount:INT64", event_time: null}
  sdk: {source: narrow}
- name: rows-unknown-kept
  about: The same, kept as JSON
  reading: {<<: *two_fields, unknown_fields: keep}
- {name: files-small, about: "10,000 files", input: split, sdk: {}}

# Bad records.

- name: bad-malformed
  about: 30% cut short
  input: malformed
  <<: &spoiled {answer: FROM events WHERE NOT spoiled(id), failing: spoiled(id)}
  sdk: {}
- {name: bad-type, about: 30% of the wrong type, input: mistyped, <<: *spoiled, sdk: {}}
- name: bad-rule
  about: 30% break a rule
  steps: [{type: Validate, config: {rules: [{check: till >= 3, reason: "till {till} is shut"}]}}]
  <<: &shut {answer: FROM events WHERE till >= 3, failing: till < 3}
  sdk: {step: bad-rule}
- name: bad-division
  about: 30% divide by zero
  steps: [{type: MapToFields, config: {fields: {amount: amount, each: price / (till // 3)}}}]
  <<: *shut
  sdk: {step: bad-division}
- name: bad-overflow
  about: 30% overflow
  events: 100_000
  steps:
    - type: MapToFields
      config: {fields: {amount: amount, huge: 9223372036854775805 + (5 - till)}}
  <<: *shut
- name: bad-late
  about: 30% late
  input: late
  steps:
    - &by_minute
      type: Combine
      windowing: &minutes {type: fixed, size: 1m}
      config: &by_shop {group_by: shop, combine: {amount: sum}}
  answer: >-
    SELECT sum(amount) AS amount FROM events WHERE NOT spoiled(id)
    GROUP BY shop, date_trunc('minute', placed_at)
  failing: spoiled(id)
  sdk: {step: fixed}

# Formats and sources.

- {name: read-json-array, about: One JSON array, input: array, sdk: {}}
- {name: read-json-indented, about: Indented JSON, input: indented, sdk: {}}
- {name: read-gzip, about: gzip, input: gzip, sdk: {}}
- {name: read-zstd, about: zstd, input: zstd, sdk: {}}
- {name: read-utf-16, about: UTF-16, input: utf-16, sdk: {}}
- {name: read-csv, about: CSV, input: csv, read: ReadFromCsv, sdk: {source: csv}}
- name: read-csv-quoted
  about: CSV with every field quoted
  input: quoted
  read: ReadFromCsv
  sdk: {source: csv}
- name: read-parquet
  about: Parquet
  input: parquet
  read: ReadFromParquet
  sdk: {source: parquet}
- name: read-text
  about: Lines of text, measured
  read: ReadFromText
  reading: {schema: null, event_time: null}
  steps: [{type: MapToFields, config: {fields: {amount: strlen(line)}}}]
  answer: SELECT strlen(to_json(events)) - strlen(placed_at::VARCHAR) + 24 AS amount FROM events
  sdk: {source: text}
- {name: read-pipe, about: Standard input, reading: {path: "-"}, sdk: {path: "-"}}
- name: read-watched
  about: A watched file
  reading: {watch: true}
  flags: [--catch-up]
  sdk: {source: watched, sink: sample}
- name: read-own
  about: A source in C++
  yaml: false
  answer: SELECT id % 1000 AS amount FROM events
  sdk: {source: own}

# Steps on rows.

- name: map
  about: MapToFields, with arithmetic
  steps:
    - type: MapToFields
      config: {fields: {id: id, amount: amount * 2 + till, cost: price * amount, big: amount > 500}}
  answer: SELECT amount * 2 + till AS amount FROM events
  sdk: {step: map}
- name: map-text
  about: MapToFields, with text
  steps:
    - type: MapToFields
      config: {fields: {amount: amount, label: "upper(customer) || '/' || shop"}}
  sdk: {step: map-text}
- name: map-python
  about: MapToFields, in Python
  events: 500_000
  steps: [{type: MapToFields, config: {language: python, fields: {amount: amount * 2 + till}}}]
  answer: SELECT amount * 2 + till AS amount FROM events
- name: filter
  about: Filter, which keeps half
  steps: [{type: Filter, config: {keep: amount < 500}}]
  answer: FROM events WHERE amount < 500
  sdk: {step: filter}
- name: validate
  about: Validate
  steps: [{type: Validate, config: {rules: [amount BETWEEN 0 AND 999, "customer <> ''"]}}]
  sdk: {step: validate}
- name: validate-schema
  about: ValidateWithSchema
  steps:
    - type: ValidateWithSchema
      config:
        schema:
          required: [id, customer]
          properties: {amount: {minimum: 0, maximum: 999}, customer: {pattern: "^customer-\\d+$"}}
- name: partition
  about: Partition in three, and Flatten
  steps:
    - type: composite
      transforms:
        - type: Partition
          input: input
          config: {by: "['a', 'b', 'c'][1 + shop % 3]", outputs: [a, b, c]}
        - {type: Flatten, input: [Partition.a, Partition.b, Partition.c]}
      output: Flatten
  sdk: {step: partition}
- name: explode
  about: Explode, of the nested rows
  input: nested
  steps: [{type: Explode, config: {fields: lines}}]
  answer: SELECT amount, unnest(lines) FROM events
  sdk: {source: exploded}
- name: assign-timestamps
  about: AssignTimestamps
  steps: [{type: AssignTimestamps, config: {timestamp: placed_at}}]
  sdk: {step: assign-timestamps}
- name: windowing-info
  about: ExtractWindowingInfo
  steps: [{type: ExtractWindowingInfo, windowing: *minutes, config: {fields: [window_start]}}]
  sdk: {step: windowing-info}
- name: lookup
  about: LookupJoin, with 1,000 rows
  steps: [{type: LookupJoin, config: {path: shops.csv, key: shop}}]
  sdk: {step: lookup}
- name: sql-rows
  about: Sql, a row at a time
  steps:
    - type: Sql
      config: {query: "SELECT id, amount + till AS amount FROM PCOLLECTION WHERE paid"}
  answer: SELECT amount + till AS amount FROM events WHERE paid
  sdk: {step: sql-rows}

# Steps with state.

- name: sql-window
  about: Sql, a minute at a time
  steps:
    - type: Sql
      windowing: *minutes
      config: {query: "SELECT shop, sum(amount) AS amount FROM PCOLLECTION GROUP BY shop"}
  answer: &sums_by_minute >-
    SELECT sum(amount) AS amount FROM events GROUP BY shop, date_trunc('minute', placed_at)
  sdk: {step: sql-window}
- name: deduplicate
  about: Deduplicate, with no repeats
  steps: [{type: Deduplicate, config: {key: id}}]
  sdk: {step: deduplicate}
- name: group-by-key
  about: GroupByKey, by the minute
  steps:
    - {type: GroupByKey, windowing: *minutes, config: {key: shop}}
    - {type: MapToFields, config: {fields: {amount: len("values")}}}
  answer: &counts_by_minute >-
    SELECT count(*) AS amount FROM events GROUP BY shop, date_trunc('minute', placed_at)
  sdk: {step: group-by-key}
- name: co-group-by-key
  about: CoGroupByKey of two halves, by the minute
  steps:
    - type: composite
      transforms:
        - &paid {type: Filter, name: Paid, input: input, config: {keep: paid}}
        - &owed {type: Filter, name: Owed, input: input, config: {keep: NOT paid}}
        - type: CoGroupByKey
          input: {paid: Paid, owed: Owed}
          windowing: *minutes
          config: {key: shop}
      output: CoGroupByKey
    - {type: MapToFields, config: {fields: {amount: len(paid) + len(owed)}}}
  answer: *counts_by_minute
  sdk: {step: co-group-by-key}
- name: join
  about: Join of two halves, with four rows a key
  events: 1_000_000
  steps:
    - type: composite
      transforms:
        - *paid
        - *owed
        - {type: MapToFields, input: Owed, config: {fields: {basket: basket, owed: amount}}}
        - type: Join
          input: {paid: Paid, owed: MapToFields}
          windowing: *minutes
          config: {type: inner, equalities: basket}
      output: Join
  answer: SELECT a.amount FROM events a JOIN events b USING (basket) WHERE a.paid AND NOT b.paid
  sdk: {step: join}
- name: entities
  about: BuildEntities, of four rows each
  events: 1_000_000
  steps:
    - type: BuildEntities
      config: {key: basket, id: id, complete: count(*) = 4, min_events: 4, timeout: 1m}
  answer: SELECT DISTINCT basket FROM events
  checked: basket
  sdk: {step: entities, checked: basket}
- name: stateful
  about: A running total in C++
  yaml: false
  answer: SELECT sum(amount) OVER (PARTITION BY shop ORDER BY id) AS amount FROM events
  sdk: {step: stateful}

# Aggregates and keys.

- name: combine
  about: Combine, with 1,000 keys
  steps: [{type: Combine, config: *by_shop}]
  answer: &sums SELECT sum(amount) AS amount FROM events GROUP BY shop
  sdk: {step: combine}
- name: combine-own
  about: A combiner in C++
  yaml: false
  answer: *sums
  sdk: {step: combine-own}
- name: combine-distinct
  about: count_distinct
  steps: [{type: Combine, config: {group_by: shop, combine: {amount: count_distinct}}}]
  answer: SELECT count(DISTINCT amount) AS amount FROM events GROUP BY shop
  sdk: {step: combine-distinct}
- name: combine-sketches
  about: approx_count_distinct and approx_quantiles
  steps:
    - type: Combine
      config:
        group_by: shop
        combine:
          amount: sum
          customer: approx_count_distinct
          price: {fn: {type: approx_quantiles, config: {n: 5}}}
  answer: *sums
  sdk: {step: combine-sketches}
- name: combine-ordered
  about: max of text, top and latest
  steps:
    - type: Combine
      config:
        group_by: shop
        combine: {customer: max, price: {fn: {type: top, config: {n: 3}}}, amount: latest}
  answer: SELECT arg_max(amount, placed_at) AS amount FROM events GROUP BY shop
  sdk: {step: combine-ordered}
- name: keys-10
  about: Combine, with 10 keys
  steps: [{type: Combine, config: {<<: *by_shop, group_by: till}}]
  answer: SELECT sum(amount) AS amount FROM events GROUP BY till
  sdk: {step: combine, key: till}
- name: keys-text
  about: Combine, with 100,000 keys of text
  steps: [{type: Combine, config: {<<: *by_shop, group_by: customer}}]
  answer: SELECT sum(amount) AS amount FROM events GROUP BY customer
  sdk: {step: combine, key: customer}
- name: keys-hot
  about: Combine, with 90% of rows on one key
  steps: [{type: Combine, config: {<<: *by_shop, group_by: item}}]
  answer: SELECT sum(amount) AS amount FROM events GROUP BY item
  sdk: {step: combine, key: item}

# Windows and triggers, each with a sum for 1,000 keys.

- name: window-fixed
  about: Fixed windows
  steps: [*by_minute]
  answer: *sums_by_minute
  sdk: {step: fixed}
- name: window-sliding
  about: Sliding windows, six deep
  steps: [{<<: *by_minute, windowing: {type: sliding, size: 1m, period: 10s}}]
  answer: >-
    SELECT sum(amount) AS amount FROM events, range(6) AS t(back)
    GROUP BY shop, epoch_ms(placed_at) // 10000 - back
  sdk: {step: sliding}
- name: window-sessions
  about: Sessions of about 20 rows
  steps: [{<<: *by_minute, windowing: {type: sessions, gap: 3s}}]
  answer: >-
    SELECT sum(amount) AS amount FROM (
      SELECT *, count_if(first) OVER (PARTITION BY shop ORDER BY id) AS session FROM (
        SELECT *, id - lag(id, 1, id) OVER (PARTITION BY shop ORDER BY id) >= 3000 AS first FROM events))
    GROUP BY shop, session
  sdk: {step: sessions}
- name: window-days
  about: Calendar days
  steps: [{<<: *by_minute, windowing: {type: calendar_days, time_zone: Europe/Lisbon}}]
  answer: SELECT sum(amount) AS amount FROM events GROUP BY shop, placed_at::DATE
  sdk: {step: days}
- name: window-count
  about: A trigger at every 100th row
  steps:
    - <<: *by_minute
      windowing: {type: global, trigger: {repeatedly: {count: 100}}, accumulation: discarding}
  answer: >-
    SELECT sum(amount) AS amount FROM (
      SELECT *, (row_number() OVER (PARTITION BY shop ORDER BY id) - 1) // 100 AS pane FROM events)
    GROUP BY shop, pane
  sdk: {step: count}

# Sinks.

- {name: write-json, about: JSON files, write: WriteToJson, sdk: {sink: json}}
- name: write-stdout
  about: JSON on standard output
  write: WriteToJson
  writing: {path: "-"}
  written: FROM read_json('stdout')
  sdk: {sink: print}
- name: write-csv
  about: CSV files
  write: WriteToCsv
  written: FROM read_csv('out/*')
  sdk: {sink: csv}
- name: write-text
  about: Text files, of one field
  steps: [{type: MapToFields, config: {fields: {customer: customer}}}]
  write: WriteToText
  answer: SELECT customer[10:]::BIGINT AS amount FROM events
  written: SELECT column0[10:]::BIGINT AS amount FROM read_csv('out/*', header = false)
  sdk: {sink: text}
- name: write-parquet
  about: Parquet files
  write: WriteToParquet
  written: &parquet FROM read_parquet('out/*')
  sdk: {sink: parquet}
- name: write-duckdb
  about: A DuckDB table
  write: WriteToDuckDB
  writing: &table {path: out.duckdb, table: events}
  written: &duckdb FROM events
  sdk: {sink: duckdb}
- name: write-duckdb-keyed
  about: A DuckDB table with a key
  events: 2_000_000
  write: WriteToDuckDB
  writing: {<<: *table, key: id}
  written: *duckdb
  sdk: {sink: duckdb-keyed}
- name: write-own
  about: A sink in C++
  yaml: false
  write: WriteTo
  written: FROM read_csv('stdout', names = ['amount'])
  sdk: {sink: own}

# The servers share the cores, so they add to the wall time. Their CPU time is not counted.

- name: postgres-read
  about: From Postgres
  events: 1_000_000
  read: ReadFromPostgres
  sdk: {source: postgres}
- name: postgres-write
  about: To Postgres
  events: 1_000_000
  write: WriteToPostgres
  written: *parquet
  sdk: {sink: postgres}
- name: kafka-read
  about: From Kafka, as JSON, with the archive
  <<: &from_kafka {events: 1_000_000, read: ReadFromKafka, flags: [--catch-up]}
  sdk: {source: kafka, sink: sample}
- {name: kafka-read-csv, about: "The same, as CSV", <<: *from_kafka, reading: {format: CSV}}
- name: kafka-read-proto
  about: The same, as Protobuf
  <<: *from_kafka
  events: 500_000
  reading: {format: PROTO, file_descriptor_path: sale.pb, message_name: Sale, schema: null}
- name: kafka-write
  about: To Kafka, as JSON
  events: 1_000_000
  write: WriteToKafka
  written: *parquet
  sdk: {sink: kafka}

# These come last, since their input pushes the others out of the page cache.

- {name: huge-file, about: One file of 8 GB, events: 50_000_000}
- name: huge-keys
  about: Combine, with 50,000,000 keys
  events: 50_000_000
  steps: [{type: Combine, config: {<<: *by_shop, group_by: id}}]
