# Monitor new users: people who open an auction in the same 10 seconds in which they joined.
pipeline:
  transforms:
    - type: ReadFromJson
      name: Events
      windowing: {type: fixed, size: 10s}
      config:
        path: "{{ input }}"
        schema: >-
          date_time:INT64,
          person:STRUCT<id INT64, name STRING>,
          auction:STRUCT<seller INT64, reserve INT64>
        event_time: {field: date_time, unit: ms, max_delay: 0s}

    - type: Sql
      name: People
      input: Events
      config:
        query: SELECT person.id, person.name FROM PCOLLECTION WHERE person IS NOT NULL

    - type: Sql
      name: Auctions
      input: Events
      config:
        query: SELECT auction.seller, auction.reserve FROM PCOLLECTION WHERE auction IS NOT NULL

    - type: Join
      input: {people: People, auctions: Auctions}
      config:
        type: inner
        equalities: [{people: id, auctions: seller}]
        fields: {auctions: [reserve]}

    - type: WriteToDuckDB
      input: Join
      config: {path: "{{ warehouse }}", table: q8}
