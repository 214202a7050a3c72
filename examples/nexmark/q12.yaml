# Processing-time windows: how many bids each bidder makes in 10 seconds by the clock.
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config:
        path: "{{ input }}"
        schema: "date_time:INT64, bid:STRUCT<bidder INT64>"
        event_time: {field: date_time, unit: ms, max_delay: 0s}

    - type: Filter
      config: {keep: bid IS NOT NULL}

    - type: MapToFields
      config:
        fields: {bidder: bid.bidder}

    - type: Combine
      windowing:
        type: global
        trigger: {repeatedly: {processing_time: 10s}}
        accumulation: discarding
      config:
        group_by: bidder
        combine: {bids: count(*)}

    - type: WriteToDuckDB
      config: {path: "{{ warehouse }}", table: q12}
