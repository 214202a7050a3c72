# CSV messages such as `north,3,14,15,1774000800` to two tables: the rows, and their totals in
# windows of 30 seconds.
#
#   millrace run pipeline.yaml --var subscription=projects/PROJECT/subscriptions/NAME \
#     --var dataset=PROJECT:DATASET
options:
  job_name: pubsub-to-bigquery

pipeline:
  transforms:
    - type: ReadFromPubSub
      name: Read
      windowing: {type: fixed, size: 30s}
      config:
        subscription: "{{ subscription }}"
        format: CSV
        schema: col1:STRING, col2:INT, col3:INT, col4:INT, col5:TIMESTAMP_SECONDS
        event_time: col5

    - type: WriteToBigQuery
      name: WriteRows
      input: Read
      config:
        table: "{{ dataset }}.readings"
        schema: col1:STRING, col2:INT, col3:INT, col4:INT, col5:TIMESTAMP
        create_disposition: CREATE_IF_NEEDED
        write_disposition: WRITE_APPEND

    - type: chain
      name: Totals
      input: Read
      transforms:
        - type: Combine
          config:
            group_by: col1
            combine: {col2: sum(col2), col3: sum(col3), col4: sum(col4)}
        - type: ExtractWindowingInfo
          config:
            fields: {started_at: window_start}
        - type: WriteToBigQuery
          name: Write
          config:
            table: "{{ dataset }}.totals"
            create_disposition: CREATE_IF_NEEDED
            write_disposition: WRITE_APPEND

dead_letters:
  type: WriteToBigQuery
  config:
    table: "{{ dataset }}.dead_letters"
