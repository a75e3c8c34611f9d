FROM postgres:15-bookworm
RUN apt-get update && apt-get install --yes --no-install-recommends patroni && rm -rf /var/lib/apt/lists/*
