package millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import millrace.Worker.Reply;
import millrace.Worker.Request;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.memory.DataOutputViewStreamWrapper;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FileUtils;

/** Hands a subtask's parcels, barriers and state to a worker, and looks inside none of them. */
final class StageOperator extends AbstractStreamOperator<Parcel>
    implements OneInputStreamOperator<Parcel, Parcel> {
  private static final long serialVersionUID = 1;
  private static final long TICK_MS = 50;

  private final String script;
  private final int stage;
  private final String name;

  private transient Path scratch;
  private transient Worker worker;
  /** Each subtask adds one piece, and gets all of them back. */
  private transient ListState<byte[]> pieces;
  private transient Map<String, AtomicLong> counters;
  /** What the worker has asked to have put on the board. */
  private transient byte[] note;

  StageOperator(String script, int stage, String name) {
    this.script = script;
    this.stage = stage;
    this.name = name;
  }

  /** Or Flink would take the raw keyed state for its own timers. */
  @Override
  protected boolean isUsingCustomRawKeyedState() {
    return true;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    counters = new HashMap<>();
    String folder = getRuntimeContext().getTaskManagerRuntimeInfo().getTmpDirectories()[0];
    scratch = Files.createTempDirectory(Path.of(folder), "millrace-");
    worker = new Worker(name, script, Map.of(
        "MILLRACE_FLINK_SCRATCH", scratch.toString(),
        "MILLRACE_FLINK_SUBTASK",
        stage + " " + task().getIndexOfThisSubtask() + " " + task().getNumberOfParallelSubtasks()));
    // A thread that waits on a pipe cannot be interrupted.
    getContainingTask().getCancelables().registerCloseable(worker);

    pieces = context.getOperatorStateStore()
        .getUnionListState(new ListStateDescriptor<>("pieces", byte[].class));
    for (byte[] piece : pieces.get()) ask(Request.RESTORE, 0, Parcel.of(piece));
    if (stage == 0) return;
    for (var group : context.getRawKeyedStateInputs()) {
      DataInputStream in = new DataInputStream(group.getStream());
      for (int size; (size = in.readInt()) > 0; ) {
        byte[] piece = new byte[size];
        in.readFully(piece);
        ask(Request.RESTORE_GROUP, group.getKeyGroupId(), Parcel.of(piece));
      }
    }
  }

  @Override
  public void open() throws Exception {
    ask(Request.START, 0, Parcel.EMPTY);
    if (stage == 0) return;
    getProcessingTimeService()
        .scheduleWithFixedDelay(now -> ask(Request.TICK, 0, Parcel.EMPTY), TICK_MS, TICK_MS);
  }

  @Override
  public void processElement(StreamRecord<Parcel> record) throws Exception {
    ask(stage == 0 ? Request.TICK : Request.PARCEL, 0, record.getValue());
    if (note == null) return;
    // Notes from before a restart tell of reading that has been undone.
    byte[] notes = getRuntimeContext().getGlobalAggregateManager().updateGlobalAggregate(
        "attempt " + task().getAttemptNumber(),
        Tuple2.of(task().getIndexOfThisSubtask(), note), new Board());
    note = null;
    ask(Request.NOTES, 0, Parcel.of(notes));
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
    ask(Request.FLUSH, checkpoint, Parcel.EMPTY);
  }

  /** A key group is pieces, each after its size, and the worker ends it with an empty one. */
  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    worker.ask(Request.SNAPSHOT, context.getCheckpointId(), Parcel.EMPTY, (reply, number, body) -> {
      if (reply == Reply.STATE) {
        pieces.update(List.of(body.copy()));
      } else if (reply == Reply.GROUP_STATE) {
        var groups = context.getRawKeyedOperatorStateOutput();
        if (groups.getCurrentKeyGroup() != number) groups.startNewKeyGroup((int) number);
        body.write(new DataOutputViewStreamWrapper(groups));
      } else {
        hear(reply, number, body);
      }
    });
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws Exception {
    super.notifyCheckpointComplete(checkpoint);
    ask(Request.COMPLETE, checkpoint, Parcel.EMPTY);
  }

  @Override
  public void close() throws Exception {
    try {
      if (worker != null && stage == 0 && !getContainingTask().isFailing()
          && !getContainingTask().isCanceled()) {
        worker.end();
      }
    } finally {
      if (worker != null) worker.close();
      if (scratch != null) FileUtils.deleteDirectoryQuietly(scratch.toFile());
      super.close();
    }
  }

  private TaskInfo task() {
    return getRuntimeContext().getTaskInfo();
  }

  private void ask(Request request, long number, Parcel body) throws Exception {
    worker.ask(request, number, body, this::hear);
  }

  private void hear(Reply reply, long number, Parcel body) {
    switch (reply) {
      case PARCEL -> output.collect(Topology.to(number), new StreamRecord<>(body));
      case NOTE -> note = body.copy();
      case COUNTER ->
          counters.computeIfAbsent(new String(body.copy(), UTF_8), this::show).set(number);
      default -> throw new IllegalStateException(reply + " outside a checkpoint");
    }
  }

  private AtomicLong show(String counter) {
    AtomicLong value = new AtomicLong();
    getMetricGroup().addGroup("millrace").gauge(counter, (Gauge<Long>) value::get);
    return value;
  }
}
