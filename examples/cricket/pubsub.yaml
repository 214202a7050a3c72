# pipeline.yaml with only its source and sinks changed: from Pub/Sub to BigQuery.
#
#   millrace generate matches >matches.csv
#   millrace run pubsub.yaml --var subscription=projects/PROJECT/subscriptions/NAME \
#     --var dataset=PROJECT:DATASET
options:
  job_name: cricket-pubsub

pipeline:
  transforms:
    - type: chain
      name: Deliveries
      transforms:
        - type: ReadFromPubSub
          name: Read
          # A stream never ends, so the bowlers' totals are written when the job is drained.
          windowing: {type: global, trigger: watermark}
          config:
            subscription: "{{ subscription }}"
            schema: >-
              delivery_id:INT64, match_id:INT64, innings:INT64, over:INT64, ball:INT64,
              runs_scored:INT64, is_wicket:BOOL, bowler:STRING, batter:STRING, event_ts:TIMESTAMP
            # Pub/Sub keeps no order, so this allows for a backlog of a whole match.
            event_time: {field: event_ts, max_delay: 3h}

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

    - type: WriteToBigQuery
      name: WriteDeliveries
      input: Deliveries
      config: {table: "{{ dataset }}.deliveries"}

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
        - type: WriteToBigQuery
          name: Write
          config: {table: "{{ dataset }}.overs"}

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
        - type: WriteToBigQuery
          name: Write
          config: {table: "{{ dataset }}.bowlers"}

dead_letters:
  type: WriteToBigQuery
  config: {table: "{{ dataset }}.dead_letters"}
