package millrace;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.client.program.ClusterClient;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.util.ExceptionUtils;

/** Submits one job for the Millrace process that started it, and then does as that one says. */
public final class Driver {
  /** Shorter than the least delay of a restart. */
  private static final long GLANCE_MS = 700;

  private final Parent parent;
  private final ClusterClient<?> client;
  private final Plan plan;
  private JobID job;
  private JobStatus status;
  private CompletableFuture<?> checkpoint = CompletableFuture.completedFuture(null);
  private volatile boolean ending;

  private Driver(Parent parent, ClusterClient<?> client, Plan plan) {
    this.parent = parent;
    this.client = client;
    this.plan = plan;
  }

  /**
   * Takes the job's jar, the master or "" for a cluster of its own, the parallelism, and the reason
   * why the job must stay on this machine, or "".
   */
  public static void main(String[] args) {
    Parent parent = new Parent();
    try {
      ClusterClient<?> client;
      if (args[1].isEmpty()) {
        Worker.echo = parent::notice;
        client = Clusters.startLocal(Integer.parseInt(args[2]));
      } else {
        String taskManagers = Clusters.taskManagers(args[1]);
        String elsewhere = Clusters.otherMachineAmong(taskManagers);
        if (elsewhere != null && !args[3].isEmpty()) {
          parent.refuse("the cluster runs on " + elsewhere + ", and " + args[3]);
        }
        int slots = Clusters.slotsOf(taskManagers);
        if (slots < Integer.parseInt(args[2])) {
          parent.notice("Waiting: the job needs " + args[2] + " slots, and the cluster has " + slots
              + ". Add TaskManagers, or lower --parallelism.");
        }
        client = Clusters.connect(args[1]);
      }
      parent.ready();
      new Driver(parent, client, Plan.read(parent)).run(args[1].isEmpty() ? null : args[0]);
    } catch (Throwable failure) {
      report(parent, failure);
    }
  }

  private void run(String jar) throws Exception {
    job = client.submitJob(Topology.of(plan, jar)).get();
    parent.notice("Running on Flink: " + client.getWebInterfaceURL() + "/#/job/running/" + job);
    client.requestJobResult(job).whenComplete(this::ended);
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(this::watch, GLANCE_MS, GLANCE_MS, TimeUnit.MILLISECONDS);
    while (true) {
      switch (parent.next()) {
        case "checkpoint" -> checkpoint();
        case "stop" -> stop();
        default -> cancel();
      }
    }
  }

  private void watch() {
    JobStatus now = client.getJobStatus(job).exceptionally(unknown -> status).join();
    if (now == JobStatus.RESTARTING && status != now) {
      parent.notice("Waiting: Flink is restarting the job from its last checkpoint. Its UI says why.");
    }
    status = now;
  }

  private void checkpoint() {
    if (checkpoint.isDone()) checkpoint = client.triggerCheckpoint(job, CheckpointType.DEFAULT);
  }

  private void stop() throws Exception {
    ending = true;
    try {
      client.stopWithSavepoint(job, false, plan.savepoints(), SavepointFormatType.CANONICAL).get();
    } catch (ExecutionException failure) {
      // The job has halted at a checkpoint, which serves as well.
      failure.printStackTrace();
      cancel();
    }
  }

  private void cancel() {
    ending = true;
    client.cancel(job);
  }

  private void ended(JobResult result, Throwable lost) {
    if (lost != null) report(parent, lost);
    if (ending) parent.leave();
    result.getSerializedThrowable().ifPresent(failure -> report(parent, failure));
    parent.fail("the job was ended from outside Millrace. The same command carries on.");
  }

  private static void report(Parent parent, Throwable failure) {
    failure.printStackTrace();
    Throwable cause = failure;
    for (; cause.getCause() != null; cause = cause.getCause()) {}
    String text = String.valueOf(cause.getMessage());
    var refusal = Worker.ERROR.matcher(text);
    if (refusal.find()) {
      if (refusal.group(1).equals("2")) parent.refuse(refusal.group(2).strip());
      parent.fail(refusal.group(2).strip());
    }
    parent.fail("Flink: " + ExceptionUtils.stripExecutionException(failure).getMessage()
        + (cause == failure ? "" : "\nThe cause: " + text));
  }
}
