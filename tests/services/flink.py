"""A standalone Flink cluster: a JobManager and two TaskManagers, each a process."""

import json
import subprocess
import urllib.request

from services.server import HOST, PYTHON, Server, free_port

SETTINGS = """
rest.address: {host}
rest.bind-address: {host}
rest.port: {rest}
jobmanager.rpc.address: {host}
jobmanager.bind-host: {host}
jobmanager.rpc.port: {rpc}
taskmanager.host: {host}
taskmanager.bind-host: {host}
taskmanager.numberOfTaskSlots: 2
taskmanager.load-balance.mode: SLOTS
io.tmp.dirs: {folder}
web.tmpdir: {folder}
metrics.fetcher.update-interval: 500ms
# A TaskManager that has died is known by two heartbeats that cannot be sent.
heartbeat.interval: 500ms
heartbeat.timeout: 120s
pekko.ask.timeout: 120s
# Flink's scripts would work these out.
taskmanager.cpu.cores: 1
taskmanager.memory.task.heap.size: 256m
taskmanager.memory.task.off-heap.size: 0m
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.managed.size: 0m
taskmanager.memory.network.min: 64m
taskmanager.memory.network.max: 64m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
"""


class Flink(Server):
    name = "flink"
    packages = ("apache-flink-libraries=2.2", "openjdk=25", f"python={PYTHON}")

    def initialise(self):
        ports = {"rest": self.port, "rpc": free_port()}
        settings = SETTINGS.format(host=HOST, folder=self.folder, **ports)
        (self.folder / "config.yaml").write_text(settings)
        self.task_managers = []
        self.add_task_manager()
        self.add_task_manager()

    def java(self, main):
        libraries = self.prefix / f"lib/python{PYTHON}/site-packages/pyflink/lib"
        jars = [*libraries.glob("flink-dist*.jar"), *libraries.glob("log4j*.jar")]
        light = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
        where = (f"-Djava.io.tmpdir={self.folder}", "-cp", ":".join(map(str, jars)))
        logging = "-Dorg.apache.logging.log4j.level=WARN"
        entry = (f"org.apache.flink.runtime.{main}", "--configDir", self.folder)
        return [self.prefix / "lib/jvm/bin/java", *light, logging, *where, *entry]

    def command(self):
        return self.java("entrypoint.StandaloneSessionClusterEntrypoint")

    def add_task_manager(self):
        """It is given nothing of this process's environment."""
        command = ["setpriv", "--pdeathsig", "KILL", *self.java("taskexecutor.TaskManagerRunner")]
        with open(self.folder / "task-managers.log", "ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(command, env={"PATH": "/usr/bin:/bin"}, **streams)
        self.task_managers.append(process)

    def ask(self, path, **posted):
        """The REST API's answer."""
        body = json.dumps(posted).encode() if posted else None
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"http://{self.address}/{path}"
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        with direct.open(request) as answer:
            return json.load(answer)

    def ready(self):
        try:
            return self.ask("overview")["taskmanagers"] == 2
        except OSError:
            return False

    def stop(self):
        for process in self.task_managers:
            process.kill()
            process.wait()
        super().stop()
