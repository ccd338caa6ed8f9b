# Two nodes behind HAProxy, Redis and two MySQL shards, on one host. docs/guides/shipping.md says how to make `.env`.
name: lasthit

x-open-files: &open-files
  nofile: { soft: 100000, hard: 100000 }

x-stores: &stores
  LASTHIT_REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/guides/shipping.md}@redis:6379
  # The login is not over TLS, which is safe only on a network like `stores`, that nothing else joins.
  LASTHIT_MYSQL_URLS: >-
    mysql://lasthit:${MYSQL_PASSWORD:?see docs/guides/shipping.md}@mysql-0/lasthit?allowPublicKeyRetrieval=true,
    mysql://lasthit:${MYSQL_PASSWORD:?see docs/guides/shipping.md}@mysql-1/lasthit?allowPublicKeyRetrieval=true

x-lasthit: &lasthit
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # For any other LASTHIT_ setting.
  env_file: [{ path: lasthit.env, required: false }]

x-node: &node
  <<: *lasthit
  environment:
    <<: *stores
    LASTHIT_TOKEN_SECRET: ${LASTHIT_TOKEN_SECRET:?see docs/guides/shipping.md}
    LASTHIT_API_KEY: ${LASTHIT_API_KEY:?see docs/guides/shipping.md}
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  networks: [default, stores]
  ulimits: *open-files
  restart: unless-stopped
  # A drain takes up to 30 s.
  stop_grace_period: 35s

x-shard: &shard
  image: mysql:8.4
  command: [--innodb-flush-log-at-trx-commit=1, --sync-binlog=1, --binlog-expire-logs-seconds=259200]
  environment:
    MYSQL_DATABASE: lasthit
    MYSQL_USER: lasthit
    MYSQL_PASSWORD: ${MYSQL_PASSWORD:?see docs/guides/shipping.md}
    MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?see docs/guides/shipping.md}
    MYSQL_ROOT_HOST: localhost
  configs: [{ source: grants, target: /docker-entrypoint-initdb.d/grants.sql }]
  healthcheck:
    # Over TCP, which the image keeps closed until it has made the database and its user.
    test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
    interval: 5s
    start_period: 3m
  networks: [stores]
  restart: unless-stopped
  stop_grace_period: 1m

services:
  balancer:
    image: haproxy:3.0
    configs: [{ source: haproxy, target: /usr/local/etc/haproxy/haproxy.cfg }]
    environment: { LISTEN: ":7400", LISTEN_STAFF: ":7401", NODE_1: "node-1:7400", NODE_2: "node-2:7400" }
    # Loopback by default, because it speaks no TLS.
    ports: ["${PUBLISH:-127.0.0.1:7400}:7400", "${PUBLISH_STAFF:-127.0.0.1:7401}:7401"]
    depends_on:
      node-1: { condition: service_healthy }
      node-2: { condition: service_healthy }
    ulimits: *open-files
    restart: unless-stopped

  node-1: *node
  node-2: *node

  migrate:
    <<: *lasthit
    command: [migrate]
    environment: *stores
    healthcheck: { disable: true }
    depends_on:
      mysql-0: { condition: service_healthy }
      mysql-1: { condition: service_healthy }
    networks: [stores]

  redis:
    image: redis:7.4
    # Nothing is acknowledged until MySQL has it, so Redis keeps nothing on disk.
    command:
      [
        redis-server,
        --requirepass,
        "${REDIS_PASSWORD:?see docs/guides/shipping.md}",
        --save,
        "",
        --maxmemory-policy,
        noeviction,
      ]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/guides/shipping.md}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    networks: [stores]
    restart: unless-stopped

  mysql-0:
    <<: *shard
    volumes: ["mysql-0:/var/lib/mysql"]

  mysql-1:
    <<: *shard
    volumes: ["mysql-1:/var/lib/mysql"]

configs:
  grants: { file: deploy/mysql-grants.sql }
  haproxy: { file: deploy/haproxy.cfg }

networks:
  stores: { internal: true }

volumes:
  mysql-0:
  mysql-1:
