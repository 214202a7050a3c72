// The Nexmark queries of examples/nexmark on Flink's DataStream API. Each gives lines of CSV.

import java.io.*;
import java.time.Duration;
import java.util.*;
import org.apache.flink.api.common.functions.*;
import org.apache.flink.api.common.state.*;
import org.apache.flink.api.common.typeinfo.*;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.*;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.windowing.*;
import org.apache.flink.streaming.api.operators.*;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.api.windowing.assigners.*;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Value;
import org.apache.flink.util.Collector;

public class Nexmark {
    static final int PERSON = 1, AUCTION = 2, BID = 4, NAMES = 8, TEXT = 16;
    static final Duration SIZE = Duration.ofSeconds(10), PERIOD = Duration.ofSeconds(5);
    // Records that cross the shuffle are arrays of longs where they can be, which serialize fastest.
    static final TypeInformation<long[]> LONGS = PrimitiveArrayTypeInfo.LONG_PRIMITIVE_ARRAY_TYPE_INFO;
    static final TypeInformation<Tuple2<Long, String>> RANKED = Types.TUPLE(Types.LONG, Types.STRING);

    static class Event {
        int kind;
        long time, id, auction, bidder, price, initialBid, reserve, expires, seller, category;
        String name, city, state, email, card, item, description, extra;

        /** Null unless its kind is among `wanted`, which also says which strings to build. */
        static Event parse(byte[] line, int wanted) throws IOException {
            Event e = new Event();
            try (LineParser lines = LineParser.over(line)) {
                JsonParser p = lines.parser;
                p.nextToken();
                for (String field; (field = p.nextFieldName()) != null; ) {
                    p.nextToken();
                    int kind = switch (field) { case "bid" -> BID; case "auction" -> AUCTION; case "person" -> PERSON; default -> 0; };
                    if ((kind & wanted) != 0) e.read(p, kind, (wanted & (NAMES | TEXT)) != 0, (wanted & TEXT) != 0);
                    else if (field.equals("date_time")) e.time = p.getLongValue();
                    else p.skipChildren();
                }
            }
            return e.kind == 0 ? null : e;
        }

        void read(JsonParser p, int kind, boolean names, boolean text) throws IOException {
            this.kind = kind;
            for (String field; (field = p.nextFieldName()) != null; ) {
                p.nextToken();
                switch (field) {
                    case "auction" -> auction = p.getLongValue();
                    case "bidder" -> bidder = p.getLongValue();
                    case "price" -> price = p.getLongValue();
                    case "id" -> id = p.getLongValue();
                    case "initial_bid" -> initialBid = p.getLongValue();
                    case "reserve" -> reserve = p.getLongValue();
                    case "expires" -> expires = p.getLongValue();
                    case "seller" -> seller = p.getLongValue();
                    case "category" -> category = p.getLongValue();
                    case "name" -> name = names ? p.getText() : null;
                    case "city" -> city = names ? p.getText() : null;
                    case "state" -> state = names ? p.getText() : null;
                    case "email_address" -> email = text ? p.getText() : null;
                    case "credit_card" -> card = text ? p.getText() : null;
                    case "item_name" -> item = text ? p.getText() : null;
                    case "description" -> description = text ? p.getText() : null;
                    case "extra" -> extra = text ? p.getText() : null;
                    default -> p.skipChildren();
                }
            }
        }

        /** The time, then a bid's columns, an auction's and a person's. Empty ones at the end are left out. */
        String csv() {
            return switch (kind) {
                case BID -> time + "," + auction + "," + bidder + "," + price + "," + quote(extra);
                case AUCTION -> time + ",,,,," + id + "," + quote(item) + "," + quote(description) + "," + initialBid + ","
                    + reserve + "," + expires + "," + seller + "," + category + "," + quote(extra);
                default -> time + ",,,,,,,,,,,,,," + id + "," + quote(name) + "," + quote(email) + "," + quote(card) + ","
                    + quote(city) + "," + quote(state) + "," + quote(extra);
            };
        }
    }

    interface Pick<T> extends Serializable {
        /** Null to drop the event. */
        T from(Event event);
    }

    static <T> DataStream<T> pick(DataStream<byte[]> lines, int wanted, TypeInformation<T> type, Pick<T> pick) {
        return lines.flatMap((byte[] line, Collector<T> out) -> {
            Event event = Event.parse(line, wanted);
            T picked = event == null ? null : pick.from(event);
            if (picked != null) out.collect(picked);
        }, type);
    }

    /** Rows that begin with a key and a time. The millisecond of delay keeps a session open for its last instant. */
    static DataStream<long[]> timed(DataStream<long[]> rows) {
        return rows.assignTimestampsAndWatermarks(FlinkJobs.watermarks(Duration.ofMillis(1), (row, t) -> row[1]));
    }

    static String quote(String text) { return FlinkJobs.quote(text); }

    static DataStream<String> query(String name, DataStream<byte[]> lines) {
        return switch (name) {
            case "q0" -> pick(lines, PERSON | AUCTION | BID | TEXT, Types.STRING, Event::csv);
            case "q1" -> pick(lines, BID | TEXT, Types.STRING,
                e -> e.auction + "," + e.bidder + "," + e.price * 89 / 100 + "," + e.time + "," + quote(e.extra));
            case "q2" -> pick(lines, BID, Types.STRING, e -> e.auction % 123 == 0 ? e.auction + "," + e.price : null);
            case "q3" -> localItems(lines);
            case "q4" -> categoryPrices(lines);
            case "q5" -> hotItems(lines);
            case "q6" -> sales(lines).keyBy(sale -> sale[0], Types.LONG).process(new MeanOfLastTen());
            case "q7" -> highestBids(lines);
            case "q8" -> newUsers(lines);
            case "q11" -> sessions(lines);
            case "q12" -> counts(pick(lines, BID, LONGS, e -> new long[] {e.bidder, e.time}), (run, time) -> true)
                .keyBy(run -> run[0], Types.LONG).process(new CountByClock());
            default -> throw new IllegalArgumentException(name);
        };
    }

    /** Either side of a join of people and their auctions: the person's text, or else the auction's number. */
    public static class Side implements Value {
        long seller, time, number;
        String person = "";

        public Side() {}
        Side(long seller, long time, long number, String person) {
            this.seller = seller; this.time = time; this.number = number; this.person = person;
        }

        public void write(DataOutputView out) throws IOException {
            out.writeLong(seller); out.writeLong(time); out.writeLong(number); FlinkJobs.writeText(out, person);
        }

        public void read(DataInputView in) throws IOException {
            seller = in.readLong(); time = in.readLong(); number = in.readLong(); person = FlinkJobs.readText(in);
        }
    }

    static DataStream<Side> sides(DataStream<byte[]> lines, Pick<Side> pick) {
        return pick(lines, PERSON | AUCTION | NAMES, TypeInformation.of(Side.class), pick)
            .assignTimestampsAndWatermarks(FlinkJobs.watermarks(Duration.ZERO, (side, t) -> side.time));
    }

    static DataStream<String> localItems(DataStream<byte[]> lines) {
        Set<String> states = Set.of("OR", "ID", "CA");
        return sides(lines, e -> e.kind == AUCTION
                ? e.category == 10 ? new Side(e.seller, e.time, e.id, "") : null
                : states.contains(e.state) ? new Side(e.id, e.time, 0, quote(e.name) + "," + quote(e.city) + "," + e.state) : null)
            .keyBy(side -> side.seller, Types.LONG).process(new JoinSellers());
    }

    static class JoinSellers extends KeyedProcessFunction<Long, Side, String> {
        transient ValueState<String> seller;
        transient ListState<Long> waiting;
        transient ValueState<Long> forget;

        public void open(OpenContext context) {
            seller = getRuntimeContext().getState(new ValueStateDescriptor<>("seller", Types.STRING));
            waiting = getRuntimeContext().getListState(new ListStateDescriptor<>("waiting", Types.LONG));
            forget = getRuntimeContext().getState(new ValueStateDescriptor<>("forget", Types.LONG));
        }

        public void processElement(Side side, Context context, Collector<String> out) throws Exception {
            if (!side.person.isEmpty()) {
                seller.update(side.person);
                for (long auction : waiting.get()) out.collect(side.person + "," + auction);
                waiting.clear();
            } else if (seller.value() instanceof String person) out.collect(person + "," + side.number);
            else waiting.add(side.number);
            if (forget.value() instanceof Long earlier) context.timerService().deleteEventTimeTimer(earlier);
            forget.update(side.time + 600_000);
            context.timerService().registerEventTimeTimer(side.time + 600_000);
        }

        public void onTimer(long time, OnTimerContext context, Collector<String> out) {
            seller.clear(); waiting.clear(); forget.clear();
        }
    }

    static DataStream<String> newUsers(DataStream<byte[]> lines) {
        return sides(lines, e -> e.kind == AUCTION ? new Side(e.seller, e.time, e.reserve, "") : new Side(e.id, e.time, 0, quote(e.name)))
            .keyBy(side -> side.seller, Types.LONG).window(TumblingEventTimeWindows.of(SIZE))
            .apply((WindowFunction<Side, String, Long, TimeWindow>) (id, window, sides, out) -> {
                for (Side person : sides) {
                    if (person.person.isEmpty()) continue;
                    for (Side auction : sides) if (auction.person.isEmpty()) out.collect(id + "," + person.person + "," + auction.number);
                }
            }, Types.STRING);
    }

    /** Seller, category, and the winning bid's time and price, dated at the auction's last millisecond. */
    static DataStream<long[]> sales(DataStream<byte[]> lines) {
        return timed(pick(lines, AUCTION | BID, LONGS, e -> e.kind == BID
                ? new long[] {e.auction, e.time, e.price} : new long[] {e.id, e.time, e.seller, e.category, e.reserve, e.expires}))
            .keyBy(row -> row[0], Types.LONG).process(new Auctioneer(), LONGS);
    }

    static class Auctioneer extends KeyedProcessFunction<Long, long[], long[]> {
        static final int SELLER = 0, CATEGORY = 1, TIME = 2, PRICE = 3, RESERVE = 4, EXPIRES = 5;
        transient ValueState<long[]> open;
        transient ListState<long[]> early;

        public void open(OpenContext context) {
            open = getRuntimeContext().getState(new ValueStateDescriptor<>("open", LONGS));
            early = getRuntimeContext().getListState(new ListStateDescriptor<>("early", LONGS));
        }

        public void processElement(long[] row, Context context, Collector<long[]> out) throws Exception {
            if (row.length > 3) {
                long[] auction = {row[2], row[3], 0, 0, row[4], row[5]};
                for (long[] bid : early.get()) leads(bid, auction);
                early.clear();
                open.update(auction);
                context.timerService().registerEventTimeTimer(auction[EXPIRES] - 1);
            } else if (open.value() instanceof long[] auction) {
                if (leads(row, auction)) open.update(auction);
            } else {
                early.add(row);
                // Rounded up, so that an auction's early bids share a timer.
                context.timerService().registerEventTimeTimer((row[1] + 668) | 1023);
            }
        }

        static boolean leads(long[] bid, long[] auction) {
            long time = bid[1], price = bid[2];
            if (time >= auction[EXPIRES] || price < auction[RESERVE]) return false;
            if (price < auction[PRICE] || price == auction[PRICE] && time >= auction[TIME]) return false;
            auction[TIME] = time;
            auction[PRICE] = price;
            return true;
        }

        public void onTimer(long time, OnTimerContext context, Collector<long[]> out) throws IOException {
            long[] auction = open.value();
            if (auction == null) early.clear();
            else if (time == auction[EXPIRES] - 1) {
                if (auction[PRICE] > 0) out.collect(Arrays.copyOf(auction, 4));
                open.clear();
            }
        }
    }

    static DataStream<String> categoryPrices(DataStream<byte[]> lines) {
        return sales(lines).map(sale -> new long[] {sale[1], sale[3], 1}, LONGS)
            .keyBy(row -> row[0], Types.LONG).window(SlidingEventTimeWindows.of(SIZE, PERIOD))
            .reduce((a, b) -> new long[] {a[0], a[1] + b[1], a[2] + b[2]},
                (WindowFunction<long[], String, Long, TimeWindow>) (category, window, sums, out) -> {
                    long[] sum = sums.iterator().next();
                    out.collect(category + "," + Math.round((double) sum[1] / sum[2]) + "," + window.getStart());
                }, Types.STRING);
    }

    static class MeanOfLastTen extends KeyedProcessFunction<Long, long[], String> {
        /** How many sales there have been, then a time and a price for each of the last ten, in no order. */
        transient ValueState<long[]> state;

        public void open(OpenContext context) {
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("last", LONGS));
        }

        public void processElement(long[] sale, Context context, Collector<String> out) throws IOException {
            long[] last = Objects.requireNonNullElseGet(state.value(), () -> new long[21]);
            int oldest = 1;
            for (int i = 3; i < last.length; i += 2) if (Arrays.compare(last, i, i + 2, last, oldest, oldest + 2) < 0) oldest = i;
            if (Arrays.compare(last, oldest, oldest + 2, sale, 2, 4) < 0) System.arraycopy(sale, 2, last, oldest, 2);
            long sum = 0, index = last[0]++;
            for (int i = 2; i < last.length; i += 2) sum += last[i];
            state.update(last);
            out.collect(sale[0] + "," + Math.round((double) sum / Math.min(last[0], 10)) + "," + index);
        }
    }

    interface Continues extends Serializable {
        boolean test(long[] run, long time);
    }

    /** Counts ahead of the shuffle. From a key and a time, it makes runs: a key, a first and a last time, and a count. */
    static DataStream<long[]> counts(DataStream<long[]> rows, Continues continues) {
        class Runs extends AbstractStreamOperator<long[]> implements OneInputStreamOperator<long[], long[]> {
            final Map<Long, long[]> runs = new HashMap<>();

            public void processElement(StreamRecord<long[]> record) {
                long key = record.getValue()[0], time = record.getValue()[1];
                long[] run = runs.get(key);
                if (run == null || !continues.test(run, time)) {
                    if (run != null) emit(run);
                    runs.put(key, run = new long[] {key, time, time, 0});
                }
                run[2] = Math.max(run[2], time);
                run[3]++;
            }

            public void processWatermark(Watermark mark) throws Exception { finish(); super.processWatermark(mark); }
            public void prepareSnapshotPreBarrier(long checkpoint) { finish(); }
            public void finish() { runs.values().forEach(this::emit); runs.clear(); }
            void emit(long[] run) { output.collect(new StreamRecord<>(run, run[1])); }
        }
        return timed(rows).transform("mini-batch", LONGS, new Runs());
    }

    static long[] addRuns(long[] a, long[] b) { return new long[] {a[0], a[1], a[2], a[3] + b[3]}; }

    static DataStream<String> hotItems(DataStream<byte[]> lines) {
        long period = PERIOD.toMillis();
        var totals = counts(pick(lines, BID, LONGS, e -> new long[] {e.auction, e.time}), (run, time) -> run[1] / period == time / period)
            .keyBy(run -> run[0], Types.LONG).window(SlidingEventTimeWindows.of(SIZE, PERIOD))
            .reduce(Nexmark::addRuns, (WindowFunction<long[], long[], Long, TimeWindow>) (auction, window, runs, out) ->
                out.collect(new long[] {auction, runs.iterator().next()[3], window.getStart()}), LONGS);
        return greatest(totals.flatMap(new Leaders<long[]>() {
            public void flatMap(long[] total, Collector<Tuple2<Long, String>> out) {
                if (leads(total[2], total[1])) out.collect(Tuple2.of(total[1], total[0] + "," + total[1] + "," + total[2]));
            }
        }, RANKED), PERIOD);
    }

    static DataStream<String> highestBids(DataStream<byte[]> lines) {
        long size = SIZE.toMillis();
        var leaders = lines.flatMap(new Leaders<byte[]>() {
            public void flatMap(byte[] line, Collector<Tuple2<Long, String>> out) throws IOException {
                Event bid = Event.parse(line, BID);
                if (bid != null && leads(bid.time / size, bid.price)) out.collect(Tuple2.of(bid.price, Event.parse(line, BID | TEXT).csv()));
            }
        }, RANKED);
        return greatest(leaders.assignTimestampsAndWatermarks(
            FlinkJobs.watermarks(Duration.ZERO, (bid, t) -> Long.parseLong(bid.f1, 0, bid.f1.indexOf(','), 10))), SIZE);
    }

    /** Ahead of the shuffle, drops what an earlier row of the same window has beaten. */
    abstract static class Leaders<T> implements FlatMapFunction<T, Tuple2<Long, String>> {
        long window, best;

        boolean leads(long window, long rank) {
            if (window == this.window && rank < best) return false;
            this.window = window;
            best = rank;
            return true;
        }
    }

    /** The lines of the highest rank in each window. */
    static DataStream<String> greatest(DataStream<Tuple2<Long, String>> ranked, Duration size) {
        return ranked.windowAll(TumblingEventTimeWindows.of(size))
            .reduce((a, b) -> a.f0 > b.f0 ? a : b.f0 > a.f0 ? b.copy() : Tuple2.of(a.f0, a.f1 + "\n" + b.f1))
            .map(best -> best.f1, Types.STRING);
    }

    static DataStream<String> sessions(DataStream<byte[]> lines) {
        // Flink also merges sessions that only touch, so its gap is a millisecond shorter.
        long gap = SIZE.toMillis() - 1;
        return counts(pick(lines, BID, LONGS, e -> new long[] {e.bidder, e.time}), (run, time) -> time >= run[1] && time - run[2] <= gap)
            .keyBy(run -> run[0], Types.LONG).window(EventTimeSessionWindows.<long[]>withDynamicGap(run -> run[2] - run[1] + gap))
            .reduce(Nexmark::addRuns).map(run -> run[0] + "," + run[3], Types.STRING);
    }

    /** A timer at the end of event time emits the last counts, which a processing-time window would lose. */
    static class CountByClock extends KeyedProcessFunction<Long, long[], String> {
        transient ValueState<Long> bids;

        public void open(OpenContext context) {
            bids = getRuntimeContext().getState(new ValueStateDescriptor<>("bids", Types.LONG));
        }

        public void processElement(long[] run, Context context, Collector<String> out) throws IOException {
            Long earlier = bids.value();
            bids.update(earlier == null ? run[3] : earlier + run[3]);
            if (earlier != null) return;
            var timers = context.timerService();
            timers.registerProcessingTimeTimer(timers.currentProcessingTime() + SIZE.toMillis());
            timers.registerEventTimeTimer(Long.MAX_VALUE);
        }

        public void onTimer(long time, OnTimerContext context, Collector<String> out) throws IOException {
            if (bids.value() instanceof Long count) out.collect(context.getCurrentKey() + "," + count);
            bids.clear();
            context.timerService().deleteEventTimeTimer(Long.MAX_VALUE);
        }
    }
}
