# Two replicas on PostgreSQL, behind HAProxy. In this directory, once:
#
#   (umask 077; set -C; for name in POSTGRES_PASSWORD MCP_GATEWAY_SECRET_KEY MCP_GATEWAY_ADMIN_KEY; do
#     echo "$name=$(openssl rand -base64 32)"; done >.env)
#
# Keep a copy of .env: the database opens with no other secret key. Then:
#
#   docker compose up --build --wait
#   docker compose exec gateway-1 mcp-gateway keys create laptop
name: mcp-gateway

x-gateway: &gateway
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
    args:
      BASE: ${BASE:-scratch} # node:22-slim for servers that npx runs
  env_file: # also holds the values of the config's variables
    - {path: .env, required: false}
  environment:
    MCP_GATEWAY_DATABASE: postgres://gateway@postgres/gateway?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?the top of compose.yaml says how to make it}
    MCP_GATEWAY_SECRET_KEY: ${MCP_GATEWAY_SECRET_KEY:?the top of compose.yaml says how to make it}
    MCP_GATEWAY_ADMIN_KEY: ${MCP_GATEWAY_ADMIN_KEY:?the top of compose.yaml says how to make it}
    MCP_GATEWAY_PUBLIC_URL: ${MCP_GATEWAY_PUBLIC_URL:-http://localhost:8080}
    # Docker's address pools. Only the balancer is published, and it overwrites X-Forwarded-For.
    MCP_GATEWAY_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16
    MCP_GATEWAY_LOG_FORMAT: json
    MCP_GATEWAY_DRAIN_DELAY: 5s
  stop_grace_period: 35s # the drain delay, 20 s for calls, and time to stop servers
  volumes:
    - ./config:/etc/mcp-gateway:ro # a directory, so that a file which an editor replaces is seen
  tmpfs:
    - /data:uid=65532,gid=65532,mode=0700
    - /tmp:exec,mode=1777 # npx runs what it puts there
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [default, database]
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}

services:
  gateway-1: *gateway
  gateway-2: *gateway

  balancer:
    image: haproxy:3.2
    ports:
      - 127.0.0.1:8080:8080 # plain HTTP; give haproxy.cfg a certificate before you publish it further
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    depends_on:
      gateway-1: {condition: service_healthy}
      gateway-2: {condition: service_healthy}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: gateway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?the top of compose.yaml says how to make it}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gateway]
      interval: 2s
      start_period: 1m
    networks: [database]
    restart: unless-stopped

networks:
  database: {internal: true}

volumes:
  postgres:
