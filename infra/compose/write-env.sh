#!/bin/sh
# Writes the .env file that docker-compose.yml needs, with a new random value for each secret.
set -eu
cd "$(dirname "$0")/../.."
if [ -e .env ]; then
  echo "$PWD/.env exists, and was left as it is: the stored data can be read only with its secrets." >&2
  exit 1
fi
umask 077
for name in LOGICRAIL_TOKEN LOGICRAIL_SECRET_KEYS VALKEY_PASSWORD CLICKHOUSE_PASSWORD CLICKHOUSE_READER_PASSWORD GRAFANA_PASSWORD; do
  echo "$name=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')"
done >.env
