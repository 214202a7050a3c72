# The job of soak.py. Keys are forgotten and windows close, so its state should stay level.
pipeline:
  transforms:
    - type: ReadFromKafka
      name: Read
      config:
        bootstrap_servers: "{{ servers }}"
        topic: "{{ topic }}"
        schema: >-
          delivery_id:INT64, match_id:INT64, runs_scored:INT64, bowler:STRING, batter:STRING,
          event_ts:TIMESTAMP
        event_time: {field: event_ts, max_delay: 30s}

    - type: Validate
      input: Read
      config:
        rules:
          - check: runs_scored BETWEEN 0 AND 6
            reason: "invalid runs: {runs_scored}"

    - type: Deduplicate
      input: Validate
      config: {key: delivery_id, within: 30s}

    - type: WriteToDuckDB
      name: WriteDeliveries
      input: Deduplicate
      config: {path: "{{ warehouse }}", table: deliveries}

    - type: chain
      name: Minutes
      input: Deduplicate
      transforms:
        - type: Combine
          windowing: {type: fixed, size: 1m}
          config:
            group_by: match_id
            combine:
              balls: count(*)
              runs: {value: runs_scored, fn: sum}
              ids: {value: delivery_id, fn: sum}
        - type: ExtractWindowingInfo
          config: {fields: [window_start]}
      sink:
        type: WriteToDuckDB
        name: Write
        config: {path: "{{ warehouse }}", table: minutes}

dead_letters:
  type: WriteToDuckDB
  config: {path: "{{ warehouse }}", table: dead_letters}
