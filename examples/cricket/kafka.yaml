# pipeline.yaml with only its source and sinks changed: from Kafka to DuckDB.
#
#   millrace generate matches >matches.csv
#   millrace generate deliveries | kcat -P -b localhost:9092 -t deliveries
#   millrace run kafka.yaml --var servers=localhost:9092 --var topic=deliveries
options:
  job_name: cricket-kafka

pipeline:
  transforms:
    - type: chain
      name: Deliveries
      transforms:
        - type: ReadFromKafka
          name: Read
          # A stream never ends, so the bowlers' totals are written as they stand.
          windowing: {type: global, trigger: {early: 10s}}
          config:
            bootstrap_servers: "{{ servers }}"
            topic: "{{ topic }}"
            schema: >-
              delivery_id:INT64, match_id:INT64, innings:INT64, over:INT64, ball:INT64,
              runs_scored:INT64, is_wicket:BOOL, bowler:STRING, batter:STRING, event_ts:TIMESTAMP
            event_time: {field: event_ts, max_delay: 2m}

        # Before Validate, so that a bad delivery which is sent twice is one dead letter.
        - type: Deduplicate
          config: {key: delivery_id}

        - type: Validate
          config:
            rules:
              - check: runs_scored BETWEEN 0 AND 6
                reason: "invalid runs: {runs_scored}"
              - check: bowler <> '' AND batter <> ''
                reason: missing bowler or batter

        - type: LookupJoin
          name: AddMatch
          config:
            path: matches.csv
            key: match_id
            fields: [venue, home, away]
            unmatched: dead_letter

        - type: MapToFields
          name: Enrich
          config:
            append: true
            fields:
              phase: >-
                CASE WHEN "over" <= 6 THEN 'powerplay' WHEN "over" <= 15 THEN 'middle'
                ELSE 'death' END
              is_boundary: runs_scored IN (4, 6)
              batting_team: if(innings = 1, home, away)
              bowling_team: if(innings = 1, away, home)

    - type: WriteToDuckDB
      name: WriteDeliveries
      input: Deliveries
      config: &warehouse {path: cricket.duckdb, table: deliveries, write_disposition: WRITE_TRUNCATE}

    - type: chain
      name: Overs
      input: Deliveries
      transforms:
        # An over takes three minutes here, so each window holds one.
        - type: Combine
          windowing: {type: fixed, size: 3m}
          config:
            group_by: [match_id, innings, over, batting_team, bowler, venue]
            combine:
              balls: count(*)
              runs: sum(runs_scored)
              wickets: sum(is_wicket)
        - type: ExtractWindowingInfo
          config:
            fields: {started_at: window_start}
        - type: WriteToDuckDB
          name: Write
          config: {<<: *warehouse, table: overs}

    - type: chain
      name: Bowlers
      input: Deliveries
      transforms:
        - type: Combine
          config:
            group_by: [bowler, bowling_team]
            combine:
              balls: count(*)
              runs: sum(runs_scored)
              wickets: sum(is_wicket)
        - type: MapToFields
          name: Economy
          config:
            append: true
            fields:
              economy: round(runs * 6 / balls, 2)
        - type: WriteToDuckDB
          name: Write
          config: {<<: *warehouse, table: bowlers, key: [bowler, bowling_team]}

dead_letters:
  type: WriteToDuckDB
  config: {<<: *warehouse, table: dead_letters}
