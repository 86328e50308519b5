# A Flink cluster for sensegrow, laid out as the one in tests/clusters. docs/clusters.md says how to use it.
# Not run: the tests start the same processes without Docker.

x-store: &store # passed on from your shell
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_REGION:
  AWS_DEFAULT_REGION:
  AWS_ENDPOINT_URL:
  AWS_ENDPOINT_URL_S3:

x-flink: &flink
  image: flink:1.20
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 1
      restart-strategy.type: fixed-delay
      restart-strategy.fixed-delay.attempts: 3

x-task-manager: &task-manager
  <<: *flink
  command: taskmanager
  depends_on: [jobmanager]

x-pool: &pool
  build: .
  entrypoint: [python, -m, apache_beam.runners.worker.worker_pool_main, --service_port=50000]
  environment: *store

services:
  jobmanager:
    <<: *flink
    command: jobmanager
    ports: ["127.0.0.1:8081:8081", "127.0.0.1:8098:8098", "127.0.0.1:8099:8099"]

  # It shares the JobManager's network, so "localhost:8081" means Flink both here and on your machine.
  jobserver:
    image: apache/beam_flink1.20_job_server:2.77.0
    command: [--flink-master=localhost:8081]
    network_mode: service:jobmanager

  # A pool shares its TaskManager's network: each finds the other at localhost.
  taskmanager-1: *task-manager
  pool-1:
    <<: *pool
    network_mode: service:taskmanager-1

  taskmanager-2: *task-manager
  pool-2:
    <<: *pool
    network_mode: service:taskmanager-2
