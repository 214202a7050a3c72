# Currency conversion: each bid, in euros.
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config:
        path: "{{ input }}"
        schema: "date_time:INT64, bid:STRUCT<auction INT64, bidder INT64, price INT64, extra STRING>"
        event_time: {field: date_time, unit: ms, max_delay: 0s}

    - type: Filter
      config: {keep: bid IS NOT NULL}

    - type: MapToFields
      config:
        fields:
          auction: bid.auction
          bidder: bid.bidder
          price: bid.price * 89 // 100
          date_time: date_time
          extra: bid.extra

    - type: WriteToDuckDB
      config: {path: "{{ warehouse }}", table: q1}
