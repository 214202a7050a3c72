-- The right answer to each Nexmark query; the variable `parts` is a glob of the input files.
CREATE TEMP TABLE q0 AS FROM read_ndjson(getvariable('parts'), columns = {
    date_time: 'BIGINT',
    bid: 'STRUCT(auction BIGINT, bidder BIGINT, price BIGINT, extra TEXT)',
    auction: 'STRUCT(id BIGINT, item_name TEXT, description TEXT, initial_bid BIGINT, reserve BIGINT,
        expires BIGINT, seller BIGINT, category BIGINT, extra TEXT)',
    person: 'STRUCT(id BIGINT, name TEXT, email_address TEXT, credit_card TEXT, city TEXT, state TEXT, extra TEXT)'});

CREATE TEMP VIEW bids AS SELECT date_time, bid.* FROM q0 WHERE bid IS NOT NULL;
CREATE TEMP VIEW auctions AS SELECT date_time, auction.* FROM q0 WHERE auction IS NOT NULL;
CREATE TEMP VIEW people AS SELECT date_time, person.* FROM q0 WHERE person IS NOT NULL;

CREATE TEMP VIEW sales AS
SELECT seller, category, expires, max(price) AS price, arg_max(b.date_time, (price, -b.date_time)) AS date_time
FROM auctions a JOIN bids b ON b.auction = a.id AND b.date_time < expires AND price >= reserve
GROUP BY a.id, seller, category, expires;

-- The starts of the two sliding windows that hold a time.
CREATE TEMP MACRO starts(ms) AS [epoch_ms(ms // 5000 * 5000), epoch_ms(ms // 5000 * 5000 - 5000)];

CREATE TEMP VIEW q1 AS SELECT auction, bidder, price * 89 // 100, date_time, extra FROM bids;

CREATE TEMP VIEW q2 AS SELECT auction, price FROM bids WHERE auction % 123 = 0;

CREATE TEMP VIEW q3 AS
SELECT name, city, state, a.id FROM auctions a JOIN people p ON seller = p.id
WHERE category = 10 AND state IN ('OR', 'ID', 'CA');

CREATE TEMP VIEW q4 AS
SELECT category, round(sum(price) / count(*))::BIGINT, window_start
FROM (SELECT category, price, unnest(starts(expires - 1)) AS window_start FROM sales)
GROUP BY category, window_start;

CREATE TEMP VIEW q5 AS
SELECT auction, count(*) AS total, window_start
FROM (SELECT auction, unnest(starts(date_time)) AS window_start FROM bids)
GROUP BY auction, window_start
QUALIFY total = max(total) OVER (PARTITION BY window_start);

CREATE TEMP VIEW q6 AS
SELECT seller, round(sum(price) OVER last_ten / count(*) OVER last_ten)::BIGINT AS price,
    row_number() OVER last_ten - 1 AS pane_index
FROM sales WINDOW last_ten AS (PARTITION BY seller ORDER BY date_time, sales.price ROWS 9 PRECEDING);

CREATE TEMP VIEW q7 AS
FROM bids WHERE (date_time // 10000, price) IN (SELECT (date_time // 10000, max(price)) FROM bids GROUP BY date_time // 10000);

CREATE TEMP VIEW q8 AS
SELECT p.id, name, reserve FROM people p JOIN auctions a ON seller = p.id AND p.date_time // 10000 = a.date_time // 10000;

-- No bidder comes near the 100,000 bids that would cut a session short.
CREATE TEMP VIEW q11 AS
SELECT bidder, count(*) FROM (
    SELECT bidder, count_if(opens) OVER (PARTITION BY bidder ORDER BY date_time) AS session FROM (
        SELECT bidder, date_time,
            coalesce(date_time - lag(date_time) OVER (PARTITION BY bidder ORDER BY date_time) >= 10000, true) AS opens
        FROM bids))
GROUP BY bidder, session;

CREATE TEMP VIEW q12 AS SELECT bidder, count(*) AS bids FROM bids GROUP BY bidder;
