package millrace;

import java.io.ByteArrayOutputStream;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.java.tuple.Tuple2;

/**
 * Keeps each subtask's latest note in the JobManager, and answers with them all, end to end. A note
 * is one of Flink's own types, since the JobManager reads it without the job's classes.
 */
final class Board implements AggregateFunction<Tuple2<Integer, byte[]>, TreeMap<Integer, byte[]>, byte[]> {
  private static final long serialVersionUID = 1;

  @Override
  public TreeMap<Integer, byte[]> createAccumulator() {
    return new TreeMap<>();
  }

  @Override
  public TreeMap<Integer, byte[]> add(Tuple2<Integer, byte[]> note, TreeMap<Integer, byte[]> notes) {
    notes.put(note.f0, note.f1);
    return notes;
  }

  @Override
  public byte[] getResult(TreeMap<Integer, byte[]> notes) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    notes.values().forEach(all::writeBytes);
    return all.toByteArray();
  }

  @Override
  public TreeMap<Integer, byte[]> merge(TreeMap<Integer, byte[]> one, TreeMap<Integer, byte[]> other) {
    one.putAll(other);
    return one;
  }
}
