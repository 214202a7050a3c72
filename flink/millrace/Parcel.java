package millrace;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.Value;

/**
 * Bytes on their way between a worker and Flink's shuffle. Each is dealt with before the next comes,
 * so they share a buffer, which spares the JVM from clearing and collecting one for each.
 */
public final class Parcel implements Value {
  private static final long serialVersionUID = 1;
  static final Parcel EMPTY = new Parcel();
  private static final ThreadLocal<Parcel> ARRIVED = ThreadLocal.withInitial(Parcel::new);

  byte[] bytes = {};
  int size;

  static Parcel of(byte[] bytes) {
    Parcel parcel = new Parcel();
    parcel.bytes = bytes;
    parcel.size = bytes.length;
    return parcel;
  }

  /** Leaves what it holds undefined. */
  void resize(int wanted) {
    if (bytes.length < wanted) bytes = new byte[Math.max(wanted, wanted + wanted / 4)];
    size = wanted;
  }

  byte[] copy() {
    return Arrays.copyOf(bytes, size);
  }

  @Override
  public void write(DataOutputView out) throws IOException {
    out.writeInt(size);
    out.write(bytes, 0, size);
  }

  @Override
  public void read(DataInputView in) throws IOException {
    Parcel room = ARRIVED.get();
    room.resize(in.readInt());
    bytes = room.bytes;
    size = room.size;
    in.readFully(bytes, 0, size);
  }
}
