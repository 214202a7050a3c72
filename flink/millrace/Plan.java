package millrace;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * All that Java knows of a job.
 *
 * @param script starts a worker, when given to bash
 * @param restoreFrom a checkpoint or savepoint, or ""
 * @param stages the first reads the sources, and each comes after its senders
 */
record Plan(String name, String script, String checkpoints, String savepoints, String restoreFrom,
    Duration interval, List<Stage> stages) {

  /** Its state belongs to its name. */
  record Stage(String name, int parallelism, List<Integer> senders) {}

  static Plan read(Parent parent) throws InterruptedException {
    Plan plan = new Plan(parent.next(), parent.next(), parent.next(), parent.next(), parent.next(),
        Duration.ofMillis(Long.parseLong(parent.next())), new ArrayList<>());
    for (int left = Integer.parseInt(parent.next()); left > 0; --left) {
      Stage stage = new Stage(parent.next(), Integer.parseInt(parent.next()), new ArrayList<>());
      for (int senders = Integer.parseInt(parent.next()); senders > 0; --senders) {
        stage.senders().add(Integer.parseInt(parent.next()));
      }
      plan.stages().add(stage);
    }
    return plan;
  }
}
