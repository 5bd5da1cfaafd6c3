# Settings come from .env; see docs/operate.md.
name: gpu-portal

x-portal: &portal
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    GPU_PORTAL_DATABASE_URL: postgres://portal:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/portal
    GPU_PORTAL_BROKER_URL: redis://redis:6379/0
  volumes: [data:/data]
  depends_on: [postgres, redis]

services:
  web:
    <<: *portal
    command: [gpu-portal, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *portal
    command: [celery, -A, portal, worker, --concurrency=2]
  beat:
    <<: *portal
    command: [celery, -A, portal, beat]
  redis:
    image: redis:7-alpine
    restart: unless-stopped
  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: portal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]

volumes:
  data:
  postgres:
