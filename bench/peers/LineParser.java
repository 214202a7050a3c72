import java.io.*;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.*;

/** Feeds a thread's lines to one Jackson parser, since making one for each line would add half again. */
final class LineParser implements AutoCloseable {
    private static final JsonFactory JSON = new JsonFactory();
    private static final ThreadLocal<LineParser> OWN = ThreadLocal.withInitial(LineParser::new);

    JsonParser parser;
    private byte[] line;
    private int taken;

    static LineParser over(byte[] line) throws IOException {
        LineParser own = OWN.get();
        own.line = line;
        own.taken = 0;
        if (own.parser == null) own.parser = JSON.createParser(own.new Feed());
        return own;
    }

    /** A line that was not read to its closing brace leaves the parser in the middle of it. */
    public void close() {
        if (parser.currentToken() != JsonToken.END_OBJECT || !parser.getParsingContext().inRoot()) parser = null;
    }

    private class Feed extends InputStream {
        public int read() { return taken < line.length ? line[taken++] & 0xFF : -1; }

        public int read(byte[] into, int at, int most) {
            int count = Math.min(most, line.length - taken);
            System.arraycopy(line, taken, into, at, count);
            taken += count;
            return count == 0 ? -1 : count;
        }
    }
}
