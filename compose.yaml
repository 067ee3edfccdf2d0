# Two replicas on PostgreSQL, at 127.0.0.1:8470 and 127.0.0.1:8471. The three secrets have no default.
name: hookyard

x-replica: &replica
  build: .
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    HOOKYARD_DATABASE: postgres://hookyard@postgres/hookyard
    # Outside the URL, where some of its characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    HOOKYARD_SECRET_KEY: ${HOOKYARD_SECRET_KEY:?make one with openssl rand -hex 32}
    HOOKYARD_ADMIN_TOKEN: ${HOOKYARD_ADMIN_TOKEN:?make one with openssl rand -hex 32}
    HOOKYARD_PUBLIC_URL: ${HOOKYARD_PUBLIC_URL:-}
  # Longer than HOOKYARD_STOP_TIMEOUT, so that attempts in flight can end.
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]

services:
  hookyard-1:
    <<: *replica
    ports: ["127.0.0.1:8470:8470"]

  hookyard-2:
    <<: *replica
    ports: ["127.0.0.1:8471:8470"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: hookyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the server that initialises the database listens only on a socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "hookyard"]
      interval: 2s
      retries: 30

volumes:
  postgres:
