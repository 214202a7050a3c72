package millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.client.program.ClusterClient;
import org.apache.flink.client.program.MiniClusterClient;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

/** Where a job runs: in this JVM, or on a cluster that is already there. */
final class Clusters {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int PATIENCE_MS = 30_000;
  private static final Pattern TASK_MANAGER = Pattern.compile("://flink@\\[?([^\"/]+?)]?:\\d+/");
  private static final Pattern SLOTS = Pattern.compile("\"slotsNumber\": ?(\\d+)");

  private Clusters() {}

  static ClusterClient<?> startLocal(int parallelism) throws Exception {
    Configuration config = new Configuration();
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.rpc.address",
        "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host")) {
      config.setString(key, LOOPBACK);
    }
    config.setString("rest.bind-port", "0");
    config.setString("web.submit.enable", "false");
    // Each subtask has a channel to each of the next stage's, and a few buffers hold a parcel.
    int bufferKib = Math.max(32, Integer.highestOneBit(512 / parallelism));
    config.setString("taskmanager.memory.segment-size", bufferKib + "kb");
    String network = (128 + parallelism * parallelism * bufferKib / 32) + "mb";
    config.setString("taskmanager.memory.network.min", network);
    config.setString("taskmanager.memory.network.max", network);
    MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(config)
        .setCommonBindAddress(LOOPBACK)
        .setNumSlotsPerTaskManager(parallelism)
        .build());
    cluster.start();
    return new MiniClusterClient(config, cluster);
  }

  static ClusterClient<?> connect(String master) throws Exception {
    URI address = URI.create("http://" + master);
    Configuration config = new Configuration();
    config.setString("rest.address", address.getHost());
    config.setString("rest.port", String.valueOf(address.getPort()));
    config.setString("jobmanager.rpc.address", address.getHost());
    return new RestClusterClient<>(config, master);
  }

  /** A machine other than this one on which a cluster may run workers, or null. */
  static String otherMachineAmong(String taskManagers) throws IOException {
    Set<String> own = new HashSet<>(Set.of("localhost"));
    own.add(Files.readString(Path.of("/proc/sys/kernel/hostname")).strip());
    NetworkInterface.networkInterfaces()
        .flatMap(NetworkInterface::inetAddresses)
        .forEach(address -> own.add(address.getHostAddress()));
    List<String> hosts =
        TASK_MANAGER.matcher(taskManagers).results().map(found -> found.group(1)).toList();
    if (hosts.isEmpty()) return "machines that have yet to join it";
    return hosts.stream().filter(host -> !own.contains(host)).findFirst().orElse(null);
  }

  static int slotsOf(String taskManagers) {
    return SLOTS.matcher(taskManagers).results()
        .mapToInt(found -> Integer.parseInt(found.group(1)))
        .sum();
  }

  /** The REST API's list of them, as JSON. */
  static String taskManagers(String master) throws IOException {
    URLConnection request =
        URI.create("http://" + master + "/taskmanagers").toURL().openConnection(Proxy.NO_PROXY);
    request.setConnectTimeout(PATIENCE_MS);
    request.setReadTimeout(PATIENCE_MS);
    try (InputStream answer = request.getInputStream()) {
      return new String(answer.readAllBytes(), UTF_8);
    } catch (IOException failure) {
      throw new IOException("no cluster answers at " + master + " (" + failure.getMessage()
          + "). --flink-master takes the address of its web UI.");
    }
  }
}
