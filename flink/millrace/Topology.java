package millrace;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.OutputTag;

/** The Flink job for a plan: an operator a stage, joined by shuffles of opaque parcels. */
final class Topology {
  /** As in src/data/keys.h. Flink gives subtasks the same ranges of them as KeyGroups does. */
  private static final int KEY_GROUPS = 256;
  private static final String BACKOFF = "restart-strategy.exponential-delay.";

  private static final TypeInformation<Parcel> PARCEL = Types.VALUE(Parcel.class);

  private Topology() {}

  /** The side output by which parcels leave for a stage. */
  static OutputTag<Parcel> to(long stage) {
    return new OutputTag<>("to " + stage, PARCEL);
  }

  /** {@code jar} is null for a cluster in this JVM. */
  static JobGraph of(Plan plan, String jar) {
    var environment = new StreamExecutionEnvironment(configuration(plan, jar == null));
    List<SingleOutputStreamOperator<Parcel>> operators = new ArrayList<>();
    for (Plan.Stage stage : plan.stages()) {
      int number = operators.size();
      DataStream<Parcel> input = number == 0
          ? environment.fromSource(new Pulse(), WatermarkStrategy.noWatermarks(), "pulse", PARCEL)
              .uid("pulse")
              .setParallelism(stage.parallelism())
          : stage.senders().stream()
              .<DataStream<Parcel>>map(sender -> operators.get(sender).getSideOutput(to(number)))
              .reduce((one, other) -> one.union(other))
              .orElseThrow()
              .keyBy(new ByKeyGroup(), Types.INT);
      operators.add(input
          .transform(stage.name(), PARCEL, new StageOperator(plan.script(), number, stage.name()))
          .uid(stage.name())
          .setParallelism(stage.parallelism()));
    }
    var streams = environment.getStreamGraph();
    streams.setJobName(plan.name());
    JobGraph graph = streams.getJobGraph();
    if (jar != null) graph.addJar(new Path(new File(jar).toURI()));
    if (!plan.restoreFrom().isEmpty()) {
      graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(plan.restoreFrom()));
    }
    return graph;
  }

  private static Configuration configuration(Plan plan, boolean isLocal) {
    long interval = Math.max(plan.interval().toMillis(), 10);
    return Configuration.fromMap(Map.ofEntries(
        Map.entry("pipeline.max-parallelism", String.valueOf(KEY_GROUPS)),
        // Or Flink would copy each pulse.
        Map.entry("pipeline.object-reuse", "true"),
        Map.entry("state.backend.type", "hashmap"),
        Map.entry("execution.checkpointing.dir", plan.checkpoints()),
        Map.entry("execution.checkpointing.savepoint-dir", plan.savepoints()),
        Map.entry("execution.checkpointing.interval", interval + "ms"),
        // So that a job whose checkpoints take longer than the interval still gets on.
        Map.entry("execution.checkpointing.min-pause", Math.min(interval, 200) + "ms"),
        // The ledger and the end of input rest on barriers that overtake nothing.
        Map.entry("execution.checkpointing.mode", "EXACTLY_ONCE"),
        Map.entry("execution.checkpointing.unaligned.enabled", "false"),
        Map.entry("execution.checkpointing.externalized-checkpoint-retention",
            "RETAIN_ON_CANCELLATION"),
        // One more may complete after a command that takes the job over has chosen the latest.
        Map.entry("execution.checkpointing.num-retained", "2"),
        // A sink that is down holds barriers back for as long as it stays down.
        Map.entry("execution.checkpointing.timeout", "365d"),
        Map.entry("restart-strategy.type", "exponential-delay"),
        Map.entry(BACKOFF + "initial-backoff", "1s"),
        Map.entry(BACKOFF + "max-backoff", "1min"),
        Map.entry(BACKOFF + "reset-backoff-threshold", "5min"),
        // A restart that finds too few slots counts too, and a machine takes minutes to replace.
        Map.entry(BACKOFF + "attempts-before-reset-backoff", isLocal ? "5" : "30")));
  }

  /** Gives a parcel a key that Flink hashes to the key group in the parcel's first byte. */
  private static final class ByKeyGroup implements KeySelector<Parcel, Integer> {
    private static final long serialVersionUID = 1;
    private final int[] keys = new int[KEY_GROUPS];

    ByKeyGroup() {
      for (int group = 0; group < KEY_GROUPS; ++group) {
        while (KeyGroupRangeAssignment.assignToKeyGroup(keys[group], KEY_GROUPS) != group) {
          ++keys[group];
        }
      }
    }

    @Override
    public Integer getKey(Parcel parcel) {
      return keys[Byte.toUnsignedInt(parcel.bytes[0])];
    }
  }
}
