# The switchover needs a shell, which etcd's own image lacks.
FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends etcd-server etcd-client && rm -rf /var/lib/apt/lists/*
