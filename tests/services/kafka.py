"""Apache Kafka as one KRaft node. A second listener wants TLS and a password."""

import secrets
from pathlib import Path

import confluent_kafka
from confluent_kafka import admin

from services.server import HOST, Server, free_port, run

POM = Path(__file__).with_name("kafka_jars") / "pom.xml"
PATIENCE_S = 60

SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{host}:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{host}:{plain},SASL_SSL://{host}:{secure},CONTROLLER://{host}:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.enable=false
# Records that tests date in the past would otherwise expire under them.
log.retention.ms=-1
# After a crash, the node waits for its old session to lapse.
broker.session.timeout.ms=2000
broker.heartbeat.interval.ms=200
controller.quorum.election.timeout.ms=200
ssl.keystore.type=PEM
ssl.keystore.location=keystore.pem
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=\\
  org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
"""


class Kafka(Server):
    name = "kafka"
    packages = ("openjdk=25", "openssl=3")
    sources = (POM,)
    user = "millrace"

    @classmethod
    def build(cls, prefix):
        fetch = ("dependency:copy-dependencies", f"-DoutputDirectory={prefix}/jars")
        run("mvn", "--batch-mode", "--quiet", "--file", POM, *fetch)

    def initialise(self):
        self.password = secrets.token_hex(8)
        self.secure_port = free_port()
        self.certificate = self.folder / "certificate.pem"
        self.make_certificate()
        ports = {"plain": self.port, "secure": self.secure_port, "controller": free_port()}
        settings = SETTINGS.format(host=HOST, user=self.user, password=self.password, **ports)
        (self.folder / "server.properties").write_text(settings)
        # All that Kafka's StorageTool must write, which spares starting a JVM for it.
        (self.folder / "data").mkdir()
        identity = "version=1\nnode.id=1\ncluster.id=millrace-test-cluster0\n"
        (self.folder / "data/meta.properties").write_text(identity)

    def make_certificate(self):
        subject = ("-subj", "/CN=kafka", "-addext", f"subjectAltName=IP:{HOST}")
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-")
        text = run(self.prefix / "bin/openssl", "req", "-x509", *subject, *key)
        (self.folder / "keystore.pem").write_text(text)
        self.certificate.write_text(text[text.index("-----BEGIN CERTIFICATE") :])

    def command(self):
        light = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        unverified = ("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote")
        java = (self.prefix / "lib/jvm/bin/java", *light, *unverified, quiet)
        return [*java, "-cp", self.prefix / "jars/*", "kafka.Kafka", "server.properties"]

    def settings(self, **more):
        """For a client. Dots in names are written as underscores."""
        usual = {"bootstrap_servers": self.address, "enable_metrics_push": False}
        dotted = {name.replace("_", "."): value for name, value in (usual | more).items()}
        return dotted | {"log_level": 0}

    def administer(self, call, *requests):
        """Makes a call of the AdminClient, and waits for it."""
        client = admin.AdminClient(self.settings())
        for outcome in getattr(client, call)(list(requests)).values():
            outcome.result()

    def new_topic(self, partitions=1, name=None, **config):
        name = name or f"test-{secrets.token_hex(4)}"
        config = {key.replace("_", "."): value for key, value in config.items()}
        self.administer("create_topics", admin.NewTopic(name, partitions, config=config))
        return Topic(self, name, partitions)


class Topic:
    def __init__(self, server, name, partitions):
        self.server = server
        self.name = name
        self.partitions = partitions
        #: The options that name it in a pipeline.
        self.where = {"bootstrap_servers": server.address, "topic": name}

    def producer(self, **settings):
        return confluent_kafka.Producer(self.server.settings(**settings))

    def publish(self, values, **options):
        """Deals the values out to the partitions in turn, unless given a `partition`."""
        producer = self.producer(queue_buffering_max_messages=0, linger_ms=1)
        failures = []
        for number, value in enumerate(values):
            place = {"partition": number % self.partitions, **options}
            producer.produce(self.name, value, on_delivery=lambda e, _: failures.append(e), **place)
        assert producer.flush(PATIENCE_S) == 0 and not any(failures)

    def grow(self, partitions):
        wanted = admin.NewPartitions(self.name, partitions)
        self.server.administer("create_partitions", wanted)
        self.partitions = partitions

    def allow(self, operation):
        """From the first call on, the server's `user` may do only what has been allowed."""
        topic = (admin.ResourceType.TOPIC, self.name, admin.ResourcePatternType.LITERAL)
        grant = (admin.AclOperation[operation], admin.AclPermissionType.ALLOW)
        rule = admin.AclBinding(*topic, f"User:{self.server.user}", "*", *grant)
        self.server.administer("create_acls", rule)

    def places(self, *offset):
        place = confluent_kafka.TopicPartition
        return [place(self.name, number, *offset) for number in range(self.partitions)]

    def consumer(self, group="tests"):
        settings = {"enable_partition_eof": True, "enable_auto_commit": False}
        return confluent_kafka.Consumer(
            self.server.settings(group_id=group, fetch_wait_max_ms=10, **settings)
        )

    def messages(self):
        """All that has been committed."""
        consumer = self.consumer()
        consumer.assign(self.places(confluent_kafka.OFFSET_BEGINNING))
        found, ended = [], set()
        while len(ended) < self.partitions:
            message = consumer.poll(PATIENCE_S)
            if message.error():
                ended.add(message.partition())
            else:
                found.append(message)
        consumer.close()
        return found

    def committed(self, group):
        """The group's offset in each partition."""
        consumer = self.consumer(group)
        places = consumer.committed(self.places(), PATIENCE_S)
        consumer.close()
        return [place.offset for place in places]
