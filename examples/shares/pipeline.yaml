# Hourly counts of game events that phones upload late, and sometimes twice. Run it from this folder:
#
#   millrace run pipeline.yaml --var 'input=uploads/*.jsonl' --catch-up
#   millrace sql shares.duckdb "FROM hourly ORDER BY hour"
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config:
        path: "{{ input }}"
        watch: true
        schema: event_id:STRING, event_name:STRING, country:STRING, happened_at:TIMESTAMP
        # An hour's row is first written once an event from ten minutes past its end has come.
        event_time: {field: happened_at, max_delay: 10m}

    - type: Deduplicate
      config: {key: event_id}

    - type: Combine
      # A phone may stay offline for three days, and its events still correct their own hour.
      windowing: {type: fixed, size: 1h, allowed_lateness: 72h, trigger: {early: 10s}}
      config:
        group_by: [event_name, country]
        combine: {events: count}

    - type: ExtractWindowingInfo
      config:
        fields: {hour: window_start, complete: complete}

    - type: WriteToDuckDB
      config:
        path: shares.duckdb
        table: hourly
        key: [hour, event_name, country]

dead_letters:
  type: WriteToDuckDB
  config: {path: shares.duckdb, table: dead_letters}
