package millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.slf4j.LoggerFactory;

/** The process that does a subtask's work. src/flink/channel.h is the other side. */
final class Worker implements Closeable {
  enum Request { RESTORE, RESTORE_GROUP, START, PARCEL, TICK, NOTES, FLUSH, SNAPSHOT, COMPLETE, END }

  enum Reply { DONE, PARCEL, STATE, GROUP_STATE, NOTE, COUNTER }

  interface Listener {
    /** {@code body} holds only until this returns. */
    void hear(Reply reply, long number, Parcel body) throws Exception;
  }

  /** Finds the status and the words of a worker that ended itself, in the failure it caused. */
  static final Pattern ERROR =
      Pattern.compile("ended with status ([12])\\..*?^error: (.*)", Pattern.DOTALL | Pattern.MULTILINE);

  private static final int HEADER_BYTES = 16;
  /** Java allocates a buffer for each read and write, which is cheap only if it is small. */
  private static final int PIECE_BYTES = 64 << 10;
  private static final int KEPT_CHARACTERS = 8 << 10;

  /** Takes what workers say. A cluster inside the driver shows it to the user. */
  static volatile Consumer<String> echo = LoggerFactory.getLogger(Worker.class)::info;

  private final String name;
  private final Process process;
  private final StringBuffer lastWords = new StringBuffer();
  private final Thread listening;
  private final Parcel answer = new Parcel();

  Worker(String name, String script, Map<String, String> environment) throws IOException {
    this.name = name;
    ProcessBuilder builder = new ProcessBuilder("bash", "-c", script);
    builder.environment().putAll(environment);
    process = builder.start();
    listening = new Thread(this::listen, "stderr of " + name);
    listening.setDaemon(true);
    listening.start();
  }

  /** Returns once the worker has dealt with the request, so that nothing is ever in flight. */
  void ask(Request request, long number, Parcel body, Listener listener) throws Exception {
    send(request, number, body);
    while (true) {
      ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
      receive(header.array(), HEADER_BYTES);
      Reply reply = Reply.values()[header.getInt()];
      if (reply == Reply.DONE) return;
      answer.resize(header.getInt());
      receive(answer.bytes, answer.size);
      listener.hear(reply, header.getLong(), answer);
    }
  }

  /** Lets it close its connections. */
  void end() throws Exception {
    send(Request.END, 0, Parcel.EMPTY);
    process.waitFor(10, TimeUnit.SECONDS);
  }

  @Override
  public void close() {
    process.toHandle().destroyForcibly();
  }

  private void send(Request request, long number, Parcel body) throws Exception {
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    header.putInt(request.ordinal()).putInt(body.size).putLong(number);
    try {
      var out = process.getOutputStream();
      out.write(header.array());
      for (int at = 0; at < body.size; at += PIECE_BYTES) {
        out.write(body.bytes, at, Math.min(PIECE_BYTES, body.size - at));
      }
      out.flush();
    } catch (IOException broken) {
      throw death();
    }
  }

  private void receive(byte[] bytes, int size) throws Exception {
    try {
      for (int at = 0; at < size; ) {
        int count = process.getInputStream().read(bytes, at, Math.min(PIECE_BYTES, size - at));
        if (count < 0) throw new EOFException();
        at += count;
      }
    } catch (IOException broken) {
      throw death();
    }
  }

  /** Flink restarts a worker that was killed or crashed. One that reported an error would again. */
  private Exception death() throws InterruptedException {
    int status = process.waitFor();
    listening.join(TimeUnit.SECONDS.toMillis(5));
    Exception death = new IOException(
        "the worker of " + name + " ended with status " + status + ". Its stderr:\n" + lastWords);
    return ERROR.matcher(death.getMessage()).find() ? new SuppressRestartsException(death) : death;
  }

  private void listen() {
    boolean failing = false;
    try (var lines = process.errorReader(UTF_8)) {
      for (String line; (line = lines.readLine()) != null; ) {
        failing |= line.startsWith("error: ");
        if (!failing) {
          echo.accept(line);
          lastWords.delete(0, Math.max(0, lastWords.length() - KEPT_CHARACTERS));
        }
        if (lastWords.length() < 4 * KEPT_CHARACTERS) lastWords.append(line).append('\n');
      }
    } catch (IOException closed) {
      lastWords.append(closed.getMessage());
    }
  }
}
