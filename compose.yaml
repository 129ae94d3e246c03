# `docker compose up -d` runs the whole site in one container. docs/deploying.md has the rest.
name: cbirsite

x-environment: &environment
  # The port inside is fixed. The link that the site prints must have the one outside.
  PORT: "8000"
  CBIR_HOST: 0.0.0.0
  CBIR_PUBLIC_URL: ${CBIR_PUBLIC_URL:-http://127.0.0.1:${PUBLISHED_PORT:-8000}}
  CBIR_FOLDER_ROOTS: /photos

x-site: &site
  build: .
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
    - ${PHOTOS:-./photos}:/photos:ro
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Reaps the decoders that a crashed worker leaves.
  init: true
  # The site gives its own processes 10 seconds, which is all that Docker would give it.
  stop_grace_period: 30s
  restart: unless-stopped

x-ports: &ports
  - ${PUBLISHED_ADDRESS:-127.0.0.1}:${PUBLISHED_PORT:-8000}:8000

# Compose would demand a required variable of both profiles, so the secrets are empty by default.
# Without them PostgreSQL and the site refuse to start, and all else waits for PostgreSQL.
x-cluster-site: &cluster-site
  <<: *site
  profiles: [cluster]
  networks: [default, servers]
  environment:
    <<: *environment
    # Apart from the first profile's library, which can then be restored from.
    CBIR_DATA_DIR: /data/cluster
    SECRET_KEY: ${SECRET_KEY:-}
    DATABASE_URL: postgresql://cbirsite:${CLUSTER_PASSWORD:-}@postgres:5432/cbirsite
    REDIS_URL: redis://:${CLUSTER_PASSWORD:-}@redis:6379/0
    CBIR_S3_BUCKET: photos
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_ACCESS_KEY_ID: cbirsite
    AWS_SECRET_ACCESS_KEY: ${CLUSTER_PASSWORD:-}
    AWS_DEFAULT_REGION: us-east-1
    AWS_EC2_METADATA_DISABLED: "true"
  depends_on:
    release: { condition: service_completed_successfully }
    redis: { condition: service_started }

x-server: &server
  profiles: [cluster]
  networks: [servers]
  stop_grace_period: 1m
  restart: unless-stopped

services:
  site:
    <<: *site
    # The empty name is the profile in force when none is asked for.
    profiles: ["", single]
    environment: *environment
    ports: *ports

  web:
    <<: *cluster-site
    command: [cbirsite, serve, --only, web]
    ports: *ports

  worker:
    <<: *cluster-site
    command: [cbirsite, serve, --only, indexing]
    healthcheck: { disable: true }

  trainer:
    <<: *cluster-site
    command: [cbirsite, serve, --only, training]
    healthcheck: { disable: true }

  release:
    <<: *cluster-site
    command: [cbirsite, migrate, --no-input]
    healthcheck: { disable: true }
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
      bucket: { condition: service_completed_successfully }

  bucket:
    <<: *cluster-site
    command:
      - python
      - -c
      - |
        import boto3, os
        s3, name = boto3.client("s3"), os.environ["CBIR_S3_BUCKET"]
        if name not in [bucket["Name"] for bucket in s3.list_buckets().get("Buckets", [])]:
            s3.create_bucket(Bucket=name)
    healthcheck: { disable: true }
    restart: "no"
    depends_on:
      s3: { condition: service_healthy }

  postgres:
    <<: *server
    image: postgres:18-trixie
    environment:
      POSTGRES_USER: cbirsite
      POSTGRES_PASSWORD: ${CLUSTER_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql"]
    # Parallel queries outgrow Docker's 64 MB.
    shm_size: 1gb
    healthcheck:
      # By TCP, since the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cbirsite]
      interval: 5s
      start_period: 2m

  redis:
    <<: *server
    image: redis:8-alpine
    # It only wakes workers, so nothing is saved.
    command: [redis-server, --save, "", --requirepass, "${CLUSTER_PASSWORD:-}"]
    depends_on:
      postgres: { condition: service_healthy }

  s3:
    <<: *server
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      # Its other parts ask for no password, so they listen only inside the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      # As many files of 1 GB as the disk holds.
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -master.telemetry=false
    environment:
      AWS_ACCESS_KEY_ID: cbirsite
      AWS_SECRET_ACCESS_KEY: ${CLUSTER_PASSWORD:-}
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 2m
    depends_on:
      postgres: { condition: service_healthy }

networks:
  servers:
    internal: true

volumes:
  data:
  postgres:
  s3:
