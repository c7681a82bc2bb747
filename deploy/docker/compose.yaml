# docker compose run --rm server phasecheck-server --data . token create admin --role admin
# docker compose run --rm server phasecheck-server --data . key create workers --out /keys/worker.key
# docker compose up --detach --scale worker=4
name: phasecheck

x-confined: &confined
  image: phasecheck
  build: {context: ../.., dockerfile: deploy/docker/Dockerfile}
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  server:
    <<: *confined
    command: >-
      phasecheck-server --data /var/lib/phasecheck --listen 0.0.0.0:8080
      --broker tcp://0.0.0.0:5555 --workers 0 --log-format json
    # To go beyond this machine, add --tls-cert and --tls-key, or a proxy.
    ports: ["127.0.0.1:8080:8080"]
    networks: [default, workers]
    volumes: ["data:/var/lib/phasecheck", "keys:/keys", "uploads:/tmp"]
    stop_grace_period: 2m
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 10s

  worker:
    <<: *confined
    command: phasecheck-worker --server tcp://server:5555 --key /keys/worker.key --log-format json
    depends_on: [server]
    networks: [workers]
    volumes: ["keys:/keys:ro"]
    stop_grace_period: 30s

networks:
  workers: {internal: true}

volumes:
  data:
  keys:
  uploads:
