package millrace;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Gives the workers that read the real sources a turn whenever there is room for what they read. It
 * never ends, since a sink that refuses rows needs checkpoints after the last of them.
 */
final class Pulse implements Source<Parcel, SourceSplit, Boolean> {
  private static final long serialVersionUID = 1;

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Parcel, SourceSplit> createReader(SourceReaderContext context) {
    return new SourceReader<>() {
      @Override
      public InputStatus pollNext(ReaderOutput<Parcel> output) {
        output.collect(Parcel.EMPTY);
        return InputStatus.MORE_AVAILABLE;
      }

      @Override
      public CompletableFuture<Void> isAvailable() {
        return CompletableFuture.completedFuture(null);
      }

      @Override
      public List<SourceSplit> snapshotState(long checkpoint) {
        return List.of();
      }

      @Override public void start() {}
      @Override public void addSplits(List<SourceSplit> splits) {}
      @Override public void notifyNoMoreSplits() {}
      @Override public void close() {}
    };
  }

  @Override
  public SplitEnumerator<SourceSplit, Boolean> createEnumerator(
      SplitEnumeratorContext<SourceSplit> context) {
    return new SplitEnumerator<>() {
      @Override
      public Boolean snapshotState(long checkpoint) {
        return true;
      }

      @Override public void start() {}
      @Override public void handleSplitRequest(int subtask, String host) {}
      @Override public void addSplitsBack(List<SourceSplit> splits, int subtask) {}
      @Override public void addReader(int subtask) {}
      @Override public void close() {}
    };
  }

  @Override
  public SplitEnumerator<SourceSplit, Boolean> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> context, Boolean checkpoint) {
    return createEnumerator(context);
  }

  @Override
  public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    return new Constant<>(null);
  }

  @Override
  public SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
    return new Constant<>(true);
  }

  private record Constant<T>(T value) implements SimpleVersionedSerializer<T> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(T same) {
      return new byte[0];
    }

    @Override
    public T deserialize(int version, byte[] nothing) {
      return value;
    }
  }
}
