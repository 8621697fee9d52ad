import { groupKind, type KubeObject } from "@/lib/kube/object";

/** What operators put after an object's name to name the Services that they make for it. */
const suffixes: Record<string, string[]> = {
  Service: [""],
  "Service.serving.knative.dev": [""],
  "Cluster.postgresql.cnpg.io": ["-rw", "-ro", "-r", "-any"],
  "Pooler.postgresql.cnpg.io": [""],
  "postgresql.acid.zalan.do": ["", "-repl", "-pooler", "-pooler-repl"],
  "PostgresCluster.postgres-operator.crunchydata.com": ["-primary", "-replicas", "-pgbouncer", "-ha", "-pods"],
  "Kafka.kafka.strimzi.io": ["-kafka-bootstrap", "-kafka-brokers", "-zookeeper-client"],
  "KafkaConnect.kafka.strimzi.io": ["-connect-api"],
  "RabbitmqCluster.rabbitmq.com": ["", "-nodes"],
  "Elasticsearch.elasticsearch.k8s.elastic.co": ["-es-http", "-es-internal-http", "-es-transport"],
  "Kibana.kibana.k8s.elastic.co": ["-kb-http"],
  "MongoDBCommunity.mongodbcommunity.mongodb.com": ["-svc"],
  "MariaDB.k8s.mariadb.com": ["", "-primary", "-secondary", "-internal"],
};

/** The Services that these objects are, or that an operator makes for them. */
export function serviceNamesOf(objects: readonly KubeObject[]): Set<string> {
  return new Set(
    objects.flatMap((object) => (suffixes[groupKind(object)] ?? []).map((suffix) => object.metadata.name + suffix)),
  );
}
