# POSTGRES_PASSWORD comes from a file named .env beside this one; see docs/deployment.md.
x-posefold: &posefold
  build: .
  restart: unless-stopped
  init: true
  environment:
    POSEFOLD_DATA: /data
    POSEFOLD_DATABASE_URL: postgresql://posefold:${POSTGRES_PASSWORD:?Set it in .env}@database/posefold
    POSEFOLD_BROKER_URL: redis://broker/0
    # These are passed on from .env, if it sets them.
    POSEFOLD_ALLOWED_HOSTS:
    POSEFOLD_HTTPS_PROXY:
    POSEFOLD_JOBS_AT_ONCE:
    POSEFOLD_HULL_CACHE_GB:
    POSEFOLD_TIME_ZONE:
  volumes: [data:/data]
  depends_on:
    database: { condition: service_healthy }
    broker: { condition: service_started }

services:
  web:
    <<: *posefold
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *posefold
    command: [worker]
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: posefold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=posefold]
      interval: 2s
      retries: 30
  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  data:
  database:
